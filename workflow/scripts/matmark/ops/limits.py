"""How much error each accuracy class may have. docs/method.md derives the figures."""

import math
from dataclasses import dataclass

from matmark.ops.values import Values

# What rounding alone can do to the shortest sum, in units of u·scale.
LEAST_LIMIT = 16.0
# Cutting both factors to TF32's eleven bits changes a product by up to 2·2^-10, which is 2^15·u.
_TF32_INPUT_ERROR = 2.0**15
# Beyond this, a sequential sum of positive terms starts to lose the small ones: a bias, not noise.
_LONGEST_UNBIASED_SUM = 65_536
# Every class holds these without rounding, and so sums up to 2^24 of their products exactly.
UNIT_INTEGERS = Values("integers", -1, 1)


@dataclass(frozen=True)
class Tolerance:
    accuracy: str
    limit: float = 0.0  # of the error, in units of u·scale
    underflow: float = 0.0  # absolute, and granted on top of the limit


def error_limit(accuracy: str, k: int, independent_errors: bool) -> float:
    if accuracy in ("fp32", "fp64"):
        return max(LEAST_LIMIT, 2 * math.sqrt(k)) if independent_errors else k + LEAST_LIMIT
    # Matrix units truncate as they add, so their errors have one sign and grow with k, not √k.
    truncating_sum = (k if independent_errors else 2 * k) + LEAST_LIMIT
    return truncating_sum + (_TF32_INPUT_ERROR if accuracy == "tf32" else 0)


def terms_round_independently(values: Values | None, k: int) -> bool:
    """Terms that resemble each other round the same way: a user's, integers, or a narrow range.

    Where one term can outweigh all others, every addition rounds at the size of the whole scale.
    """
    if values is None or values.kind in ("integers", "lognormal") or k > _LONGEST_UNBIASED_SUM:
        return False
    return values.kind != "uniform" or values.high - values.low >= max(abs(values.low), abs(values.high)) / 2
