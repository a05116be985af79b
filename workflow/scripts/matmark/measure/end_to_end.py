"""A launch's time with its copies, from the host's memory and back. It is taken after the audit."""

import statistics
from collections import defaultdict
from functools import partial

import numpy as np

from matmark.catalog.recipe import Recipe
from matmark.measure.sampler import Sampler, repeat
from matmark.measure.stopping import LEAST_FOR_AN_INTERVAL, StoppingRule

_LONGEST_S = 0.15  # for all of a row's samples
_SLOW_LAUNCH_S = 0.2
_LARGE_BYTES = 64 << 20
_SLOW_COPIES_S, _ENOUGH_SLOW_COPIES = 0.05, 3  # whose median one stall cannot move far


class SharedCopies:
    """The times of one worker's large copies. They depend on the sizes, and not on the kernel."""

    def __init__(self) -> None:
        self._by_sizes: defaultdict[tuple[int, ...], list[float]] = defaultdict(list)

    def of(self, recipe: Recipe, rule: StoppingRule) -> list[float] | None:
        """None where a row needs its own: managed pages move otherwise, and sittings are to be independent."""
        problem = recipe.problem
        sizes = tuple(problem.operands[name].size_bytes for name in (*problem.inputs, problem.output.name))
        is_shared = sum(sizes) >= _LARGE_BYTES and not recipe.managed and rule.sittings == 1
        return self._by_sizes[sizes] if is_shared else None


def end_to_end_samples_s(
    sampler: Sampler, rule: StoppingRule, wall_s: float, samples_s: list[float], copies_s: list[float] | None
) -> list[float]:
    """Copies and launch each wait for the other, so their times add up, and a slow part need not run again.

    `copies_s` is a list of SharedCopies, to which this row adds if it is too short.
    """
    count, limit_s = rule.share_of(LEAST_FOR_AN_INTERVAL), min(_LONGEST_S, rule.limit_s / 2)
    if copies_s is None:
        if wall_s >= _SLOW_LAUNCH_S:
            return [sampler.copy_both_ways() + wall_s]
        return repeat(partial(sampler.run_with_copies, wall_s), count, limit_s)
    if len(copies_s) < (count if min(copies_s, default=0) < _SLOW_COPIES_S else _ENOUGH_SLOW_COPIES):
        copies_s += repeat(sampler.copy_both_ways, count - len(copies_s), limit_s)
    if min(len(copies_s), len(samples_s)) < count:
        return [statistics.median(copies_s) + wall_s]
    # The launch varies as its samples do. Slow is paired with slow, so that the interval is not too narrow.
    launches_s = np.quantile(samples_s, (np.arange(count) + 0.5) / count)
    return list(map(float, sorted(copies_s) + launches_s * (wall_s / np.median(launches_s))))
