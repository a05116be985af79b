"""The awkward cases that a variant must get right on a device before it is timed there."""

from collections.abc import Callable
from dataclasses import replace

from matmark.catalog.expressions import round_up
from matmark.problems.case import Case, Problem, Values, default_values

# Single elements, primes, one past and one short of a tile, thin shapes, and whole tiles, which take
# many kernels' fast path. Lost precision shows most at a small k; from 16,384 on it does not show.
_GEMM_SHAPES = (
    (1, 1, 1),
    (7, 11, 3),
    (33, 31, 17),
    (129, 1, 65),
    (1, 131, 260),
    (257, 130, 35),
    (256, 256, 64),
)
_TRANSPOSE_SHAPES = ((1, 1, 0), (2, 16, 0), (1, 67, 0), (67, 1, 0), (33, 31, 0), (257, 130, 0), (256, 256, 0))
_MULTIPLES = (1, 2, 4, 8, 16, 32, 64, 128, 256, 512)
_SEED = 97


def suite_for(problem: Problem, accepts: Callable[[Problem], bool], is_peer: bool = False) -> list[Case]:
    """Cases like `problem` but for their shape and values. Shapes grow to what the variant accepts."""
    is_gemm = problem.op == "gemm"
    # Every bit pattern, so that a transpose meets NaN payloads and subnormals. A library may
    # transpose by multiplying with one, which promises nothing of a payload.
    values = default_values(problem.dtype) if is_gemm or is_peer else Values("full")
    nearest = (
        next(filter(accepts, _neighbours(problem, shape)), None)
        for shape in (_GEMM_SHAPES if is_gemm else _TRANSPOSE_SHAPES)
    )
    seeds = dict.fromkeys(problem.inputs, _SEED)
    return [Case(each, values, seeds) for each in dict.fromkeys(nearest) if each is not None]


def _neighbours(problem: Problem, shape: tuple[int, int, int]) -> list[Problem]:
    m, n, k = shape
    side = max(m, n)
    proportions = ((m, n, k), (side, side, k), (side, side, side if k else 0))
    sizes = [[round_up(size, multiple) for size in each] for multiple in _MULTIPLES for each in proportions]
    # A variant that is written for one m and n must still show its precision at a small k.
    sizes += [[problem.m, problem.n, round_up(k, multiple)] for multiple in _MULTIPLES if k and side == 256]
    return [replace(problem, m=m, n=n, k=k) for m, n, k in sizes]
