"""The expected result of a product, computed on the CPU in more precision than any kernel has."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from matmark.dtypes import DTYPES
from matmark.ops.base import Inputs, Problem, Reference
from matmark.ops.blocks import in_parallel, spans, tiles
from matmark.ops.limbs import exact_product, limb_products
from matmark.ops.modular import linear_combination

# Blocks of this size keep the float64 copies small beside the operands.
_SIDE, _DEPTH = 1024, 2048
_TAME = 2.0**56  # a block's sum of products of such numbers, or of their inverses, is a normal float32
# A block of C, with the blocks of A and B whose products add up to it.
_Block = tuple[tuple[slice, ...], list[tuple[np.ndarray, np.ndarray]]]


def reference_work(problem: Problem) -> int:
    """The float64 operations of a case's reference."""
    if not problem.is_product:
        return 0
    if DTYPES[problem.dtype].is_integer:
        a, b, c = (problem.operands[name].element.itemsize for name in "abc")
        return problem.work * limb_products(a, b, c, bool(problem.modulus))
    return problem.work * (4 if problem.output.element == np.float64 else 2)


def integer_reference(problem: Problem, inputs: Inputs) -> Reference:
    stacks, unsigned, modulus = _as_stacks(inputs), DTYPES[problem.dtype_c].sum, problem.modulus
    total = np.zeros((problem.batch, problem.m, problem.n), unsigned)
    alpha, beta = (problem.scalar(name).view(unsigned) for name in ("alpha", "beta"))
    one = unsigned.type(1)

    def compute(block: _Block) -> None:
        place, factors = block
        for a, b in factors:
            total[place] = _combined(
                [(one, total[place]), (one, exact_product(a, b, unsigned, modulus))], modulus
            )
        added = [(beta, stacks["c"][place].view(unsigned))] if problem.beta != 0 else []
        total[place] = _combined([(alpha, total[place]), *added], modulus)

    in_parallel(compute, list(_blocks(problem, stacks)))
    return Reference(total.view(problem.output.element).reshape(problem.output.shape))


def float_reference(problem: Problem, inputs: Inputs) -> Reference:
    """Its scale is |alpha|·|A|·|B| + |beta|·|C|, over the finite inputs."""
    stacks, shape = _as_stacks(inputs), problem.output.shape
    alpha, beta = (float(problem.scalar(name).item()) for name in ("alpha", "beta"))
    multiply = _precise_product if problem.output.element == np.float64 else np.matmul
    expected, scale = (np.zeros((problem.batch, problem.m, problem.n)) for _ in range(2))

    @np.errstate(invalid="ignore", over="ignore")
    def compute(block: _Block) -> list[float]:
        """Returns the largest magnitudes in its blocks of A and of B."""
        (place, factors), largest = block, [0.0, 0.0]
        for a, b in factors:
            expected[place] += multiply(a.astype(np.float64), b.astype(np.float64))
            magnitudes = _magnitude_for_scale(a), _magnitude_for_scale(b)
            scale[place] += magnitudes[0] @ magnitudes[1]
            largest = [
                max(so_far, float(each.max())) for so_far, each in zip(largest, magnitudes, strict=True)
            ]
        expected[place] *= alpha
        scale[place] *= abs(alpha)
        if beta != 0:
            added = beta * stacks["c"][place].astype(np.float64)
            expected[place] += added
            scale[place] += _finite_magnitude(added)
        return largest

    in_a, in_b = map(max, zip(*in_parallel(compute, list(_blocks(problem, stacks))), strict=True))
    largest_term = abs(alpha) * in_a * in_b
    return Reference(expected.reshape(shape), scale.reshape(shape), _is_exact(problem, inputs), largest_term)


def _combined(terms: list[tuple[Any, np.ndarray]], modulus: int) -> np.ndarray:
    if modulus:
        return linear_combination([(int(factor), each) for factor, each in terms], modulus)
    return np.asarray(sum(factor * each for factor, each in terms))


def _as_stacks(inputs: Inputs) -> Inputs:
    return {name: matrix.reshape(-1, *matrix.shape[-2:]) for name, matrix in inputs.items()}


def _blocks(problem: Problem, stacks: Inputs) -> Iterator[_Block]:
    largest = max(each.rows * each.columns for each in problem.operands.values())
    for group in spans(problem.batch, max(1, _SIDE**2 // largest)):
        a, b = stacks["a"][group], stacks["b"][group]
        for down, across in tiles(problem.m, problem.n, _SIDE):
            yield (
                (group, down, across),
                [(a[:, down, at], b[:, at, across]) for at in spans(problem.k, _DEPTH)],
            )


def _magnitude_for_scale(matrix: np.ndarray) -> np.ndarray:
    """A scale needs few digits. So it takes the quicker float32, unless a product could leave that type's range."""
    magnitude = _finite_magnitude(matrix.astype(np.promote_types(matrix.dtype, np.float32), copy=False))
    is_tame = magnitude.max() < _TAME and not ((magnitude > 0) & (magnitude < 1 / _TAME)).any()
    return magnitude.astype(np.float32 if is_tame else np.float64, copy=False)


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
    bits = (53 - math.ceil(math.log2(a.shape[-1]))) // 2
    a_lead, b_lead = _leading_bits(a, bits, axis=-1), _leading_bits(b, bits, axis=-2)
    precise = a_lead @ b_lead + (a_lead @ (b - b_lead) + (a - a_lead) @ b)
    finite = np.isfinite(precise)
    return precise if finite.all() else np.where(finite, precise, a @ b)


def _leading_bits(matrix: np.ndarray, bits: int, axis: int) -> np.ndarray:
    _, exponent = np.frexp(np.abs(matrix).max(axis=axis, keepdims=True))
    return np.ldexp(np.trunc(np.ldexp(matrix, bits - exponent)), exponent - bits)


@np.errstate(invalid="ignore")
def _is_exact(problem: Problem, inputs: Inputs) -> bool:
    """Whether all inputs are integers, small enough that no partial sum is ever rounded."""
    if problem.alpha % 1 or problem.beta % 1:
        return False
    largest = {"c": 0.0}
    for name in problem.inputs:
        largest[name] = 0.0
        matrix = inputs[name].reshape(-1, inputs[name].shape[-1])
        for rows in spans(len(matrix), max(1, _SIDE**2 // matrix.shape[1])):
            block = matrix[rows].astype(np.float64)
            if not np.array_equal(block, np.trunc(block)):
                return False
            largest[name] = max(largest[name], float(np.abs(block).max()))
    products = max(abs(problem.alpha), 1) * problem.k * largest["a"] * largest["b"]
    significand_bits = np.finfo(DTYPES[problem.dtype].product).nmant + 1
    return products + abs(problem.beta) * largest["c"] < 2**significand_bits
