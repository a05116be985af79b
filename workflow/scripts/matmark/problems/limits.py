"""How much error each accuracy class may have. docs/method.md derives the figures."""

import math
from dataclasses import dataclass

import numpy as np

from matmark.problems.case import Case, Values
from matmark.problems.dtypes import DTYPES

# What rounding alone can do to the shortest sum, in units of u·scale.
LEAST_LIMIT = 16.0
# Cutting both factors to TF32's eleven bits changes a product by up to 2·2^-10, which is 2^15·u.
_TF32_INPUT_ERROR = 2.0**15
# Beyond this, a sequential sum of positive terms starts to lose the small ones: a bias, not noise.
_LONGEST_UNBIASED_SUM = 65_536
# Of the scale. A probe's sum is so long that the bound on its rounding would hide work that was left out.
_PEAK_SHARE = 2.0**-7
# Every class holds these without rounding, and so sums up to 2^24 of their products exactly.
UNIT_INTEGERS = Values("integers", -1, 1)


@dataclass(frozen=True)
class Tolerance:
    accuracy: str
    limit: float = 0.0  # of the error, in units of u·scale
    underflow: float = 0.0  # absolute, and granted on top of the limit


def tolerance_for(case: Case, declared: str | None, is_exact: bool, keeps_subnormals: bool) -> Tolerance:
    """`declared` is the variant's class, where that is lower than its dtype's."""
    problem, dtype = case.problem, DTYPES[case.problem.dtype]
    holds_the_inputs = declared is None or case.values == UNIT_INTEGERS
    if not problem.is_product or dtype.is_integer or (is_exact and holds_the_inputs):
        return Tolerance("exact")
    accuracy = declared or dtype.accuracy
    info = np.finfo(dtype.product)
    least = float(info.smallest_subnormal if keeps_subnormals else info.smallest_normal)
    underflow = least * (problem.k * max(1.0, abs(problem.alpha)) + 2)
    if problem.op == "peak":
        rounding = error_limit("half", problem.k * int(problem.alpha), independent_errors=False)
        return Tolerance(accuracy, min(rounding, _PEAK_SHARE * 2 / float(info.eps)), underflow)
    return Tolerance(accuracy, error_limit(accuracy, problem.k, _errors_are_independent(case)), underflow)


def error_limit(accuracy: str, k: int, independent_errors: bool) -> float:
    if accuracy in ("fp32", "fp64"):
        return max(LEAST_LIMIT, 2 * math.sqrt(k)) if independent_errors else k + LEAST_LIMIT
    # Matrix units truncate as they add, so their errors have one sign and grow with k, not √k.
    truncating_sum = (k if independent_errors else 2 * k) + LEAST_LIMIT
    return truncating_sum + (_TF32_INPUT_ERROR if accuracy == "tf32" else 0)


def _errors_are_independent(case: Case) -> bool:
    """Terms that resemble each other round the same way: a user's, integers, or a narrow range."""
    values = case.values
    if case.problem.beta != 0:  # a sum that starts from a large C0 rounds every term at that size
        return False
    if values is None or values.kind == "integers" or case.problem.k > _LONGEST_UNBIASED_SUM:
        return False
    return values.kind != "uniform" or values.high - values.low >= max(abs(values.low), abs(values.high)) / 2
