"""How long a launch will take, from the same variant on small squares."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any

from matmark.catalog.variant import Variant
from matmark.config.experiment import Experiment
from matmark.errors import DeviceError
from matmark.files import fingerprint
from matmark.measure.bench import Bench, Trial
from matmark.measure.outcome import EXPECTED_ERRORS, Outcome
from matmark.pipeline.folder import RunFolder
from matmark.pipeline.records import PlannedRow
from matmark.pipeline.rows import make_row
from matmark.pipeline.seals import read_sealed, write_sealed
from matmark.problems.case import Case, Problem, default_values
from matmark.units import format_seconds

SIDES = (128, 256, 512, 1024, 2048, 4096)
_TELLING_LAUNCH_S = 0.03  # long enough for fixed costs not to count, if it has grown with the work
_LONGEST_LAUNCH_S = 0.25
_SLOWEST_RATE = 1e8  # operations or bytes a second: a tenth of the textbook loop's on one core
_SAFE_SHARE = 1 / 20  # of the budget: caches can flatter a small case by nearly this much


def squares_for(largest: Problem, budget_s: float) -> list[Problem]:
    """Those that a prediction may launch."""
    could_be_slow = largest.work / _SLOWEST_RATE >= budget_s / 8
    few = replace(largest, batch=min(largest.batch, 2))
    return [replace(few, m=side, n=side, k=side if largest.k else 0) for side in SIDES if could_be_slow]


def predict_rate(
    largest: Problem, budget_s: float, time_launch: Callable[[Problem], float | None]
) -> float | None:
    """Work per second, known as well as it takes to hold `largest` against the budget.

    None if no case could come near the budget, or if the variant runs none of the squares.
    """
    rate, previous_s = None, math.inf
    for square in squares_for(largest, budget_s):
        if (launch_s := time_launch(square)) is None:
            continue
        rate = square.work / launch_s
        is_safe = largest.work / rate < budget_s * _SAFE_SHARE
        is_telling = launch_s >= min(max(_TELLING_LAUNCH_S, 3 * previous_s), _LONGEST_LAUNCH_S)
        if is_safe or is_telling or 4 * square.work > largest.work:
            break
        previous_s = launch_s
    return rate


class Predictor:
    """Times variants on small squares, on one device. Each time is kept, like a row's."""

    def __init__(
        self,
        variants: Mapping[str, Variant],
        folder: RunFolder,
        benches: dict[int, Bench],
        budget_s: float,
        alone: AbstractContextManager[object],
    ) -> None:
        """`alone` keeps other devices' launches away, since they may be on the same GPU."""
        self._alone = alone
        self._folder, self._benches, self._budget_s = folder, benches, budget_s
        self._variants = variants  # by their descriptors
        self.has_met_device_error = False

    def hold_to_budget(self, experiment: Experiment, rows: Iterable[PlannedRow]) -> dict[str, PlannedRow]:
        """By id, those of the rows that got a prediction. One that is too slow is settled as skipped."""
        alike, decided = defaultdict(list), dict[str, PlannedRow]()
        for row in rows:
            alike[fingerprint(row.descriptor, row.case.problem.dtypes, row.swept_params, row.threads)].append(
                row
            )
        for group in alike.values():
            if rate := self._rate(experiment, max(group, key=lambda row: row.case.problem.work)):
                decided |= {
                    row.id: self._decide(row, rate, row.variant in experiment.always) for row in group
                }
        return decided

    def _decide(self, row: PlannedRow, rate: float, always: bool) -> PlannedRow:
        predicted_s = row.case.problem.work / rate
        if predicted_s <= self._budget_s or always:
            return replace(row, predicted_s=predicted_s)
        reason = (
            f"a launch is predicted to take {format_seconds(predicted_s)}; budget_s is {self._budget_s:g}"
        )
        return replace(row, predicted_s=predicted_s, settled=Outcome("skipped", reason))

    def _rate(self, experiment: Experiment, largest: PlannedRow) -> float | None:
        variant, bench = self._variants[largest.descriptor], self._benches[largest.threads]
        failed = False

        def time_launch(problem: Problem) -> float | None:
            nonlocal failed
            case = Case(problem, default_values(problem.dtype), dict.fromkeys(problem.inputs, 0))
            square = make_row(experiment, variant, case, bench.device, largest.swept_params, bench.threads)
            if failed or square.settled:
                return None
            if kept := read_sealed(path := self._folder.prediction(square.id), dict[str, Any]):
                return float(kept["launch_s"])
            try:
                # The first is too short to disturb another, and takes the time that a driver needs to compile.
                with self._alone if problem.m > SIDES[0] else nullcontext():
                    launch_s = bench.time_once(Trial(variant, case, square.params))
            except EXPECTED_ERRORS as error:
                failed = True  # the benchmark will say why; one hang here is enough
                self.has_met_device_error |= isinstance(error, DeviceError)
                return None
            write_sealed(path, {"launch_s": launch_s})
            return launch_s

        return predict_rate(largest.case.problem, self._budget_s, time_launch)
