"""How long a launch will take, from the same variant on small squares."""

import math
from collections.abc import Callable
from dataclasses import replace

from matmark.problems.case import Problem

_SIDES = (128, 256, 512, 1024, 2048, 4096)
_TELLING_LAUNCH_S = 0.03  # long enough for fixed costs not to count, if it has grown with the work
_LONGEST_LAUNCH_S = 0.25
_SLOWEST_RATE = 1e8  # operations or bytes a second: a tenth of the textbook loop's on one core
_SAFE_SHARE = 1 / 20  # of the budget: caches can flatter a small case by nearly this much


def predict_rate(
    largest: Problem, budget_s: float, time_launch: Callable[[Problem], float | None]
) -> float | None:
    """Work per second, known as well as it takes to hold `largest` against the budget.

    None if no case could come near the budget, or if the variant runs none of the squares.
    """
    if largest.work / _SLOWEST_RATE < budget_s / 8:
        return None
    rate, previous_s = None, math.inf
    for side in _SIDES:
        square = replace(largest, m=side, n=side, k=side if largest.k else 0)
        if (launch_s := time_launch(square)) is None:
            continue
        rate = square.work / launch_s
        is_safe = largest.work / rate < budget_s * _SAFE_SHARE
        is_telling = launch_s >= min(max(_TELLING_LAUNCH_S, 3 * previous_s), _LONGEST_LAUNCH_S)
        if is_safe or is_telling or 4 * square.work > largest.work:
            break
        previous_s = launch_s
    return rate
