"""The median of timings, and a 95% interval for it."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

_TAIL = 0.025
# Processes differ by more than the rounds of any one of them can show. docs/method.md has the figures.
_LEAST_MARGIN = 0.005
_T_FOR_FEW = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776}  # where the series below is not yet close

Rounds = Sequence[Sequence[float]]


@dataclass(frozen=True)
class Estimate:
    median_s: float
    low_s: float | None = None  # under six samples, not even their whole range is a 95% interval
    high_s: float | None = None

    @property
    def relative_margin(self) -> float:
        if self.low_s is None or self.high_s is None:
            return math.inf
        return max(self.median_s - self.low_s, self.high_s - self.median_s) / self.median_s


def estimate(rounds: Rounds, resolution_s: float = 0.0) -> Estimate:
    """The widest of several intervals, each of which covers what the others miss.

    Order statistics assume no distribution, but take samples to be independent. The spread between
    rounds shows what the samples of one round have in common. The clock cannot tell less than a tick.
    """
    samples = sorted(sample for each in rounds for sample in each)
    median, rank = statistics.median(samples), _lower_rank(len(samples))
    if rank == 0:
        return Estimate(median)
    margin = max(resolution_s / 2, _LEAST_MARGIN * median)
    between_low, between_high = _between(rounds, median)
    low = min(samples[rank - 1], between_low, median - margin)
    high = max(samples[-rank], between_high, median + margin)
    return Estimate(median, max(low, samples[0] / 2), high)  # a wide margin must not reach zero


@cache
def _lower_rank(count: int) -> int:
    """The largest r for which the r-th smallest sample lies above the median 2.5% of the time at most."""
    tail, rank = 0.0, 0
    while True:
        log_choices = math.lgamma(count + 1) - math.lgamma(rank + 1) - math.lgamma(count - rank + 1)
        tail += math.exp(log_choices - count * math.log(2))
        if tail > _TAIL:
            return rank
        rank += 1


def _between(rounds: Rounds, median: float) -> tuple[float, float]:
    if len(rounds) < 2 or max(map(len, rounds)) == 1:
        return median, median
    medians = [statistics.median(each) for each in rounds]
    error_of_mean = statistics.stdev(medians) / math.sqrt(len(medians))
    margin = student_t(len(medians) - 1) * math.sqrt(math.pi / 2) * error_of_mean  # a median scatters more
    if _lower_rank(len(medians)) == 0:
        return median - margin, median + margin
    # Their range is an interval too, and keeps one slow round from widening the fast side.
    return max(median - margin, min(medians)), min(median + margin, max(medians))


def student_t(freedom: int) -> float:
    """The 97.5% point, by Fisher's series: importing SciPy would cost every job more than sampling does."""
    z = statistics.NormalDist().inv_cdf(1 - _TAIL)
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
    )
    return _T_FOR_FEW.get(freedom) or sum(term / freedom**power for power, term in enumerate(terms))
