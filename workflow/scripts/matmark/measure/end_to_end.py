"""A launch's time with its copies, from the host's memory and back. It is taken after the audit."""

import statistics
from functools import partial

from matmark.measure.sampler import Sampler, repeat
from matmark.measure.stopping import LEAST_FOR_AN_INTERVAL, StoppingRule

_LONGEST_S = 0.15  # for all samples together
_SLOW_COPIES_S = 0.01
_SLOW_LAUNCH_S = 0.2


def end_to_end_samples_s(
    sampler: Sampler, rule: StoppingRule, walls_s: list[float], shared_copies_s: list[float] | None
) -> list[float]:
    """Copies and launch each wait for the other, so their times add up, and a slow part need not run again.

    `shared_copies_s` has the times of earlier rows' copies of the same sizes. If it is empty, it gets this row's.
    """
    copies_s, wall_s = [] if shared_copies_s is None else shared_copies_s, statistics.median(walls_s)
    if wall_s >= _SLOW_LAUNCH_S and not copies_s:
        return [sampler.copy_both_ways() + wall_s]
    if wall_s >= _SLOW_LAUNCH_S or min(copies_s, default=0) >= _SLOW_COPIES_S:
        return [sum(parts_s) for parts_s in zip(copies_s, walls_s, strict=False)]
    count, limit_s = rule.share_of(LEAST_FOR_AN_INTERVAL), min(_LONGEST_S, rule.limit_s / 2)
    samples = repeat(partial(sampler.run_with_copies, wall_s), count, limit_s)
    copies_s[:] = [each for each, _ in samples]
    return list(map(sum, samples))
