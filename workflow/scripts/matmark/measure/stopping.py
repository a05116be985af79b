"""When to stop warming up, and when to stop sampling. These rules see only numbers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from matmark.measure.statistics import Rounds, estimate
from matmark.rounding import ceil_div

LEAST_FOR_AN_INTERVAL = 6  # samples
_SHORT_ROUND = 2  # samples
_STEADY_WINDOWS = 3
_STEADY_SPREAD = 0.02


@dataclass(frozen=True)
class StoppingRule:
    limit_s: float = 1.0
    margin: float = 0.01
    least_rounds: int = 5
    longest_round: int = 40
    warm_up_s: float | None = None  # at most; by default half of limit_s
    least_samples: int = 1  # whatever the limit
    sittings: int = 1  # of which this is one
    longest_round_s: float = math.inf  # unless it would have only a few samples

    def share_of(self, count: int) -> int:
        """This sitting's, of the launches that a row needs for one purpose."""
        return ceil_div(count, self.sittings)

    def may_stop_late(self, count: int, launch_s: float) -> bool:
        """What is done between launches is not to cost a short launch its interval. Sittings get theirs together."""
        could_have_interval = self.margin > 0 and LEAST_FOR_AN_INTERVAL * launch_s <= self.limit_s
        return count >= max(self.least_samples, LEAST_FOR_AN_INTERVAL * could_have_interval)

    def round_length(self, sample_cost_s: float, is_throttled: bool = False) -> int:
        """Short enough for twice the least number of rounds to fit the limit.

        A throttled clock wanders over tenths of a second, so there the rounds are no shorter either.
        """
        fitting = max(1, int(self.limit_s / (2 * self.least_rounds * sample_cost_s)))
        brief = max(_SHORT_ROUND, self.longest_round_s / sample_cost_s)
        return fitting if is_throttled else int(min(self.longest_round, brief, fitting))


def is_settled(rounds: Rounds, rule: StoppingRule, resolution_s: float = 0.0) -> bool:
    """Whether the median is known well enough to stop sampling."""
    return len(rounds) >= rule.least_rounds and estimate(rounds, resolution_s).relative_margin <= rule.margin


def is_steady(window_medians_s: Sequence[float]) -> bool:
    """Whether the last few windows of a warm-up agree, so that clocks and caches have settled."""
    last = window_medians_s[-_STEADY_WINDOWS:]
    return len(last) == _STEADY_WINDOWS and max(last) <= min(last) * (1 + _STEADY_SPREAD)


def is_drifting(rounds: Rounds) -> bool:
    """Whether every late round lies well to one side of every early one."""
    third = len(rounds) // 3
    if third < 2:
        return False
    early, late = ([estimate([each]).median_s for each in part] for part in (rounds[:third], rounds[-third:]))
    return min(late) > 1.05 * max(early) or min(early) > 1.05 * max(late)
