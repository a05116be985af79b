"""Several variants on one case, through the pipeline's own Bench."""

import sys
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from matmark.catalog.device import Device
from matmark.catalog.variant import Variant
from matmark.measure.bench import Bench, Settings, Trial
from matmark.measure.sittings import Schedule, sittings_on
from matmark.measure.statistics import Estimate, estimate
from matmark.measure.turns import Measurement, take_turns
from matmark.problems.case import Case
from matmark.results.table import Table, as_plain
from matmark.text import one_line, printable
from matmark.units import format_seconds, with_prefix

_ROLES = {"user": "yours", "own": "our best", "peer": "peer", "limit": "limit"}


class Lane(Measurement):
    """A measurement with a worker of its own, which starts on the suite of awkward cases at once."""

    def __init__(
        self,
        variant: Variant,
        device: Device,
        case: Case,
        settings: Settings,
        threads: int,
        params: Mapping[str, int],
    ) -> None:
        # A software driver's time says little of a kernel, and is not worth an author's wait for sittings.
        schedule = Schedule(settings.sample_s, sittings_on(device, 1 if device.is_software else None))
        own_case = replace(case, problem=replace(case.problem, op=variant.op))
        super().__init__(Trial(variant, own_case, params), schedule, fixed=params)
        self.variant, self.bench, self._has_qualified = variant, Bench(device, settings, threads), False
        self._thread = threading.Thread(target=self._qualify, daemon=True)
        self._thread.start()

    @property
    def time(self) -> Estimate | None:
        timing = self.outcome and self.outcome.timing
        return estimate(timing.rounds, timing.resolution_s) if timing else None

    def qualifies(self) -> bool:
        self._thread.join()
        return self._has_qualified

    def _qualify(self) -> None:
        with suppress(Exception):  # its first sitting meets it again, where it can be reported
            self.bench.recipe(self.trial)
            self._has_qualified = self.bench.qualify(self.trial).status == "ok"


def measure_side_by_side(mine: Lane, others: Iterable[Lane]) -> list[Lane]:
    """All build at once, and then take turns to be timed. If the first fails, it alone is returned."""
    lanes = [mine, *others]
    _show(f"Building and verifying {', '.join(lane.variant.name for lane in lanes)}")
    # If it fails, its author is not kept waiting. The others' workers end with this process.
    if mine.qualifies() or mine.tune_s:
        for lane in lanes:
            lane.qualifies()
    for lane in take_turns(lanes, _own_benches):
        if lane.outcome:
            lane.bench.close()
            if lane is mine and lane.outcome.status != "ok":
                return [mine]
    return lanes


def _own_benches(lanes: list[Lane]) -> Iterator[tuple[Bench, Lane]]:
    for lane in lanes:
        if not lane.sittings and lane.tune_s:
            _show(f"Tuning {lane.variant.name}, for up to {lane.tune_s:g} s")
        elif not lane.sittings and lane.qualifies():
            _show(f"Timing {lane.variant.name}")
        yield lane.bench, lane


def _show(progress: str) -> None:
    print(one_line(progress), file=sys.stderr, flush=True)


def result_text(lanes: Sequence[Lane], case: Case) -> str:
    mine, problem, device = lanes[0], case.problem, lanes[0].bench.device
    title = f"{problem.op} {problem.dtypes} {problem.shape_text}, {case.values_text} values"
    lines = [f"{title}, on {device.id} ({device.name})", ""]
    if mine.time:
        columns = ["variant", "role", "device", "status", "median", "95%", "throughput", "error", "speed"]
        rows = [_cells(lane, mine.time.median_s, case) for lane in lanes]
        lines += [*as_plain(Table("", columns, rows, "llllrrrrr")), ""]
    if mine.variant.params and (mine.tune_s or mine.qualifies()):
        pairs = (f"{name}: {value}" for name, value in mine.bench.params(mine.trial).items())
        lines.append(f"params: {{{', '.join(pairs)}}}")
    for name, outcome in ((lane.variant.name, lane.outcome) for lane in lanes if lane.outcome):
        if outcome.status != "ok":
            gap = "\n" if outcome.status == "build_error" else " "
            lines.append(f"{name}: {outcome.status}:{gap}{outcome.reason}")
        lines += [f"{name}: {warning}" for warning in outcome.warnings]
        if outcome.timing:
            lines += [f"{name}: {warning}" for warning in outcome.timing.warnings if warning != device.caveat]
    if mine.time and device.caveat:
        lines.append(f"{device.id}: {device.caveat}")
    return printable("\n".join(lines)).rstrip()


def _cells(lane: Lane, my_median_s: float, case: Case) -> list[str]:
    variant, outcome, time = lane.variant, lane.outcome, lane.time
    assert outcome is not None
    cells = [variant.name, _ROLES[variant.role], lane.bench.device.id, outcome.status]
    if time is None:
        return [*cells, *[""] * 5]
    return [
        *cells,
        format_seconds(time.median_s),
        "too few" if time.low_s is None else f"±{time.relative_margin:.1%}",
        with_prefix(case.problem.work / time.median_s, case.problem.unit),
        "exact" if outcome.accuracy == "exact" else f"{outcome.error:.2f}",
        f"{my_median_s / time.median_s:,.2f}×",
    ]
