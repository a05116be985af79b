"""The expected result of a product, computed on the CPU in more precision than any kernel has."""

import math

import numpy as np

from matmark.dtypes import DTYPES
from matmark.ops.base import Inputs, Problem, Reference
from matmark.ops.blocks import spans, tiles
from matmark.ops.limbs import wrapping_product

# Blocks of this side keep the float64 copies small beside the operands.
_BLOCK = 2048


def integer_reference(problem: Problem, inputs: Inputs) -> Reference:
    total = np.zeros((problem.m, problem.n), np.uint32)
    for down, across in tiles(problem.m, problem.n, _BLOCK):
        for depth in spans(problem.k, _BLOCK):
            total[down, across] += wrapping_product(inputs["a"][down, depth], inputs["b"][depth, across])
    result = total.view(DTYPES[problem.dtype].product)
    result *= problem.scalar("alpha")
    if problem.beta != 0:
        result += problem.scalar("beta") * inputs["c"]
    return Reference(result)


@np.errstate(invalid="ignore", over="ignore")
def float_reference(problem: Problem, inputs: Inputs) -> Reference:
    """Its scale is |alpha|·|A|·|B| + |beta|·|C|, over the finite inputs."""
    alpha, beta = (float(problem.scalar(name).item()) for name in ("alpha", "beta"))
    multiply = _precise_product if problem.dtype == "float64" else np.matmul
    expected, scale = np.zeros((problem.m, problem.n)), np.zeros((problem.m, problem.n))
    for down, across in tiles(problem.m, problem.n, _BLOCK):
        tile, tile_scale = expected[down, across], scale[down, across]
        for depth in spans(problem.k, _BLOCK):
            a, b = inputs["a"][down, depth].astype(np.float64), inputs["b"][depth, across].astype(np.float64)
            tile += multiply(a, b)
            tile_scale += _finite_magnitude(a) @ _finite_magnitude(b)
        tile *= alpha
        tile_scale *= abs(alpha)
        if beta != 0:
            added = beta * inputs["c"][down, across].astype(np.float64)
            tile += added
            tile_scale += _finite_magnitude(added)
    return Reference(expected, scale, _is_exact(problem, inputs))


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


def _is_exact(problem: Problem, inputs: Inputs) -> bool:
    """Whether all inputs are integers, small enough that no partial sum is ever rounded."""
    if problem.alpha % 1 or problem.beta % 1:
        return False
    largest = {"c": 0.0}
    for name in problem.inputs:
        largest[name] = 0.0
        for rows in spans(len(inputs[name]), max(1, _BLOCK**2 // inputs[name].shape[1])):
            block = inputs[name][rows].astype(np.float64)
            if not np.array_equal(block, np.trunc(block)):
                return False
            largest[name] = max(largest[name], float(np.abs(block).max()))
    products = max(abs(problem.alpha), 1) * problem.k * largest["a"] * largest["b"]
    significand_bits = np.finfo(DTYPES[problem.dtype].product).nmant + 1
    return products + abs(problem.beta) * largest["c"] < 2**significand_bits
