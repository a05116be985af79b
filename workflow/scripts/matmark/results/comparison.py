"""Matching the rows of two runs, and judging what changed."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from matmark.results.grouping import group_by
from matmark.results.ratios import Ratio
from matmark.results.row import Row
from matmark.results.run import Run

# A median without an interval, or a prediction, is trusted only to tell a change as large as this.
ROUGH_FACTOR = 1.5
ROUGH_FACTOR_ON_A_PROCESSOR = 2.0  # where a neighbour can take half of a core
_NOT_COMPARED = (
    "run",
    "started",
    "created",
    "command",
    "variants",
    "config.run",
    "config.figures",
    "config.retry",
)


@dataclass(frozen=True)
class Pair:
    before: Row
    after: Row

    @property
    def is_timed(self) -> bool:
        return self.before.is_ok and self.after.is_ok

    @property
    def time_ratio(self) -> Ratio:
        """After's time over before's."""
        return Ratio(self.before, self.after)

    @property
    def interval(self) -> tuple[float, float]:
        ratio = self.time_ratio
        factor = ROUGH_FACTOR if self.after.is_gpu else ROUGH_FACTOR_ON_A_PROCESSOR
        return ratio.interval or (ratio.value / factor, ratio.value * factor)

    @property
    def verdict(self) -> str:
        low, high = self.interval
        return "slower" if low > 1 else "faster" if high < 1 else "not distinguishable"

    def least_caught(self, percent: float) -> float:
        """The time ratio from which a pair with these intervals would count as a regression."""
        return (1 + percent / 100) * self.time_ratio.value / self.interval[0]

    def is_regression(self, percent: float) -> bool:
        """Slower by more than `percent` over its whole interval, or no longer right, or now too slow to run."""
        limit = 1 + percent / 100
        if self.is_timed:
            return self.interval[0] > limit
        if not self.before.is_ok:
            return False
        predicted_s = self.after.predicted_s or 0
        return self.after.has_failed or predicted_s > self.before.median_s * limit * ROUGH_FACTOR


@dataclass(frozen=True)
class Comparison:
    pairs: list[Pair]
    only_before: list[Row]
    only_after: list[Row]


def compare(before: Run, after: Run) -> Comparison:
    """Rows pair only within one op, dtype, modulus, shape, batch, layout, scalars, values and variant."""
    device_rules: list[Callable[[Row], Hashable]] = [
        lambda row: (row.device_key, row.device),
        lambda row: (row.backend, row.device),  # the same model, under another number
        lambda row: (row.device_key, row.is_gpu),  # another model, in the same place
        lambda row: (row.backend, row.is_gpu),
    ]
    devices, _, _ = _match(before.devices, after.devices, device_rules)
    number_before = {pair.before.device_key: number for number, pair in enumerate(devices)}
    number_after = {pair.after.device_key: number for number, pair in enumerate(devices)}

    def work(row: Row) -> Hashable:
        return (row.case._replace(experiment="", seeds="", shape_name=""), row.variant, row.is_one_thread)

    row_rules: list[Callable[[Row], Hashable]] = [
        lambda row: (work(row), row.experiment, row.shape_name, row.params),
        lambda row: (work(row), row.experiment, row.params),  # a shape has been renamed
        lambda row: (work(row), row.experiment, row.series),  # a variant's default params have changed
        lambda row: (work(row), row.params),  # an experiment has been renamed
    ]
    left = group_by(before.rows, lambda row: number_before.get(row.device_key))
    right = group_by(after.rows, lambda row: number_after.get(row.device_key))
    pairs, only_before, only_after = [], left.get(None, []), right.get(None, [])
    for number in range(len(devices)):
        matched, spare_before, spare_after = _match(left[number], right[number], row_rules)
        pairs += matched
        only_before, only_after = only_before + spare_before, only_after + spare_after
    position = {id(row): index for index, row in enumerate(before.rows)}
    return Comparison(sorted(pairs, key=lambda pair: position[id(pair.before)]), only_before, only_after)


def _match(
    left: list[Row], right: list[Row], rules: Sequence[Callable[[Row], Hashable]]
) -> tuple[list[Pair], list[Row], list[Row]]:
    """Each rule pairs what the stricter ones before it left over, but only where that leaves no choice."""
    pairs: list[Pair] = []
    for rule in rules:
        lefts, rights = group_by(left, rule), group_by(right, rule)
        keys = [key for key in lefts if len(lefts[key]) == len(rights.get(key, [])) == 1]
        pairs += [Pair(lefts.pop(key)[0], rights.pop(key)[0]) for key in keys]
        left, right = ([row for same in side.values() for row in same] for side in (lefts, rights))
    return pairs, left, right


def manifest_differences(before: Run, after: Run) -> list[tuple[str, Any, Any]]:
    """Each key with its two values. Where a run lacks a whole part, that is one difference, with None."""
    return [
        each for each in _differences("", before.manifest, after.manifest) if each[0] not in _NOT_COMPARED
    ]


def _differences(path: str, before: Any, after: Any) -> list[tuple[str, Any, Any]]:
    before, after = _by_name(before), _by_name(after)
    if not (isinstance(before, dict) and isinstance(after, dict)):
        return [] if before == after else [(path, before, after)]
    keys = list(before | after)
    if path == "inputs":  # named for their cases, and a case that one run lacks is listed already
        keys = [key for key in before if key in after]
    return [
        found
        for key in keys
        for found in _differences(f"{path}.{key}" if path else key, before.get(key), after.get(key))
    ]


def _by_name(value: Any) -> Any:
    """Lists of devices and experiments as mappings, so that one more or less shifts nothing."""
    if not (
        isinstance(value, list) and value and all(isinstance(each, dict) and "name" in each for each in value)
    ):
        return value
    return {
        f"{each['backend']}:{each.get('index')}" if "backend" in each else each["name"]: each
        for each in value
    }
