"""The awkward cases that a variant must get right on a device before it is timed there."""

from collections.abc import Callable
from dataclasses import replace

from matmark.catalog.expressions import round_up
from matmark.errors import Unsupported
from matmark.problems.case import Case, Problem, Values, default_values
from matmark.problems.dtypes import DTYPES
from matmark.problems.limits import UNIT_INTEGERS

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
# Up to this k, an error limit shows both lost precision and a lost term.
_LONGEST_TELLING_SUM = 4096


def suite_for(problem: Problem, accepts: Callable[[Problem], bool], is_peer: bool = False) -> list[Case]:
    """Cases like `problem` but for their shape and values. Shapes grow to what the variant accepts.

    Raises Unsupported if the variant accepts nothing on which its precision would show.
    """
    is_gemm = problem.op == "gemm"
    # Every bit pattern, so that a transpose meets NaN payloads and subnormals. A library may
    # transpose by multiplying with one, which promises nothing of a payload.
    values = default_values(problem.dtype) if is_gemm or is_peer else Values("full")
    nearest = (
        next(filter(accepts, _neighbours(problem, shape)), None)
        for shape in (_GEMM_SHAPES if is_gemm else _TRANSPOSE_SHAPES)
    )
    suite = [_case(each, values) for each in dict.fromkeys(nearest) if each is not None]
    if problem.k > _LONGEST_TELLING_SUM and not DTYPES[problem.dtype].is_integer:
        if not suite:
            raise Unsupported(
                f"it takes no k up to {_LONGEST_TELLING_SUM}, so its precision cannot be verified"
            )
        suite.append(_case(_exact_long_sum(problem, accepts), UNIT_INTEGERS))
    return suite


def _case(problem: Problem, values: Values) -> Case:
    return Case(problem, values, dict.fromkeys(problem.inputs, _SEED))


def _neighbours(problem: Problem, shape: tuple[int, int, int]) -> list[Problem]:
    m, n, k = shape
    side = max(m, n)
    proportions = ((m, n, k), (side, side, k), (side, side, side if k else 0))
    sizes = [[round_up(size, multiple) for size in each] for multiple in _MULTIPLES for each in proportions]
    if k and side == 256:  # a variant for long sums, or for one m and n, must still show its precision
        depths = [round_up(k, multiple) for multiple in (*_MULTIPLES, 1024, 2048, _LONGEST_TELLING_SUM)]
        sizes += [[*sides, depth] for sides in ((m, n), (problem.m, problem.n)) for depth in depths]
    return [replace(problem, m=m, n=n, k=k) for m, n, k in sizes]


def _exact_long_sum(problem: Problem, accepts: Callable[[Problem], bool]) -> Problem:
    """The timed k on a small output. Over so long a sum, only an exact result shows that no term is lost."""
    plain = replace(problem, alpha=1, beta=0)
    small = (replace(plain, m=round_up(17, each), n=round_up(15, each)) for each in _MULTIPLES)
    return next((each for each in small if each.work < plain.work and accepts(each)), plain)
