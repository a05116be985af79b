"""The expected result of a case, computed on the CPU in more precision than any kernel has."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from matmark.problems.case import Problem
from matmark.problems.dtypes import DTYPES
from matmark.problems.limbs import wrapping_product

# Blocks of this side keep the float64 copies small beside the operands.
_BLOCK = 2048
_TRANSPOSE_BLOCK = 128


@dataclass(frozen=True)
class Reference:
    expected: np.ndarray  # row-major; float64 for a product of floats
    scale: np.ndarray | None = None  # |alpha|·|A|·|B| + |beta|·|C0| over the finite inputs
    is_exact: bool = True  # whether every order of summation gives `expected` itself


def compute_reference(problem: Problem, inputs: Mapping[str, np.ndarray]) -> Reference:
    if problem.op == "copy":
        return Reference(inputs["a"])
    if problem.op == "read":
        return Reference(inputs["a"].sum(axis=1, dtype=inputs["a"].dtype, keepdims=True))
    if not problem.is_product:
        return Reference(_transposed(inputs["a"]))
    if DTYPES[problem.dtype].is_integer:
        return Reference(_integer_gemm(problem, inputs))
    with np.errstate(invalid="ignore", over="ignore"):
        expected, scale = _float_gemm(problem, inputs)
        return Reference(expected, scale, _is_exact(problem, inputs))


def _spans(size: int, step: int) -> list[slice]:
    return [slice(start, start + step) for start in range(0, size, step)]


def _tiles(rows: int, columns: int, side: int) -> Iterator[tuple[slice, slice]]:
    return ((down, across) for down in _spans(rows, side) for across in _spans(columns, side))


def _transposed(matrix: np.ndarray) -> np.ndarray:
    result = np.empty(matrix.shape[::-1], matrix.dtype)
    for down, across in _tiles(matrix.shape[0], matrix.shape[1], _TRANSPOSE_BLOCK):
        result[across, down] = matrix[down, across].T
    return result


def _integer_gemm(problem: Problem, inputs: Mapping[str, np.ndarray]) -> np.ndarray:
    total = np.zeros((problem.m, problem.n), np.uint32)
    for down, across in _tiles(problem.m, problem.n, _BLOCK):
        for depth in _spans(problem.k, _BLOCK):
            total[down, across] += wrapping_product(inputs["a"][down, depth], inputs["b"][depth, across])
    result = total.view(DTYPES[problem.dtype].product)
    result *= problem.scalar("alpha")
    if problem.beta != 0:
        result += problem.scalar("beta") * inputs["c"]
    return result


def _float_gemm(problem: Problem, inputs: Mapping[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    alpha, beta = (float(problem.scalar(name).item()) for name in ("alpha", "beta"))
    multiply = _precise_product if problem.dtype == "float64" else np.matmul
    expected, scale = np.zeros((problem.m, problem.n)), np.zeros((problem.m, problem.n))
    for down, across in _tiles(problem.m, problem.n, _BLOCK):
        tile, tile_scale = expected[down, across], scale[down, across]
        for depth in _spans(problem.k, _BLOCK):
            a, b = inputs["a"][down, depth].astype(np.float64), inputs["b"][depth, across].astype(np.float64)
            tile += multiply(a, b)
            tile_scale += _finite_magnitude(a) @ _finite_magnitude(b)
        tile *= alpha
        tile_scale *= abs(alpha)
        if beta != 0:
            added = beta * inputs["c"][down, across].astype(np.float64)
            tile += added
            tile_scale += _finite_magnitude(added)
    return expected, scale


def _finite_magnitude(matrix: np.ndarray) -> np.ndarray:
    magnitude = np.abs(matrix)
    if not np.isfinite(magnitude.max()):
        magnitude[~np.isfinite(magnitude)] = 0
    return magnitude


def _precise_product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """A float64 product that is rounded about once, so that NumPy's own is not its own judge.

    The leading bits of each row and column multiply without error (Ozaki's splitting); what the
    rest loses is a million times smaller than a plain product's error.
    """
    bits = (53 - math.ceil(math.log2(a.shape[1]))) // 2
    a_lead, b_lead = _leading_bits(a, bits, axis=1), _leading_bits(b, bits, axis=0)
    precise = a_lead @ b_lead + (a_lead @ (b - b_lead) + (a - a_lead) @ b)
    finite = np.isfinite(precise)
    return precise if finite.all() else np.where(finite, precise, a @ b)


def _leading_bits(matrix: np.ndarray, bits: int, axis: int) -> np.ndarray:
    _, exponent = np.frexp(np.abs(matrix).max(axis=axis, keepdims=True))
    return np.ldexp(np.trunc(np.ldexp(matrix, bits - exponent)), exponent - bits)


def _is_exact(problem: Problem, inputs: Mapping[str, np.ndarray]) -> bool:
    """Whether all inputs are integers, small enough that no partial sum is ever rounded."""
    if problem.alpha % 1 or problem.beta % 1:
        return False
    largest = {"c": 0.0}
    for name in problem.inputs:
        largest[name] = 0.0
        for rows in _spans(len(inputs[name]), max(1, _BLOCK**2 // inputs[name].shape[1])):
            block = inputs[name][rows].astype(np.float64)
            if not np.array_equal(block, np.trunc(block)):
                return False
            largest[name] = max(largest[name], float(np.abs(block).max()))
    products = max(abs(problem.alpha), 1) * problem.k * largest["a"] * largest["b"]
    significand_bits = np.finfo(DTYPES[problem.dtype].product).nmant + 1
    return products + abs(problem.beta) * largest["c"] < 2**significand_bits
