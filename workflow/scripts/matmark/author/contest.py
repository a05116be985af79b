"""One kernel and its rivals on one case, through the pipeline's own Bench."""

import sys
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace

from matmark.author.rivals import Entrant
from matmark.measure.bench import Bench, Settings, Trial
from matmark.measure.outcome import Outcome
from matmark.measure.sittings import Schedule, sittings_on
from matmark.measure.statistics import Estimate, estimate
from matmark.measure.tuning import measure_tuned
from matmark.problems.case import Case
from matmark.report.markup import Table, as_plain, one_line, printable
from matmark.units import format_seconds, with_prefix

_ROLES = {"user": "yours", "own": "our best", "peer": "peer", "limit": "limit"}


@dataclass(frozen=True)
class Terms:
    case: Case
    settings: Settings
    threads: int
    params: Mapping[str, int]  # the author's choice, which tuning leaves alone
    tune_s: float = 0.0


@dataclass(frozen=True)
class Placing:
    entrant: Entrant
    outcome: Outcome
    params: Mapping[str, int]

    @property
    def time(self) -> Estimate | None:
        timing = self.outcome.timing
        return estimate(timing.rounds, timing.resolution_s) if timing else None


def hold_contest(mine: Entrant, rivals: Iterable[Entrant], terms: Terms) -> list[Placing]:
    """The kernel itself comes first. All build side by side, and then take turns to be timed."""
    lanes = [_Lane(mine, terms)]
    plain = replace(terms, params={}, tune_s=0.0)
    lanes += [_Lane(rival, plain) for rival in rivals]
    _show(f"Building and verifying {', '.join(lane.entrant.variant.name for lane in lanes)}")
    # If it fails, its author is not kept waiting. The others' workers end with this process.
    if lanes[0].qualifies() or terms.tune_s:
        for lane in lanes:
            lane.qualifies()
    while unfinished := [lane for lane in lanes if lane.outcome is None]:
        for lane in unfinished:
            lane.sit()
            if lanes[0].outcome and lanes[0].outcome.status != "ok":
                return [lanes[0].placing]
    return [lane.placing for lane in lanes]


class _Lane:
    """An entrant with a worker of its own, which starts on the suite of awkward cases at once."""

    def __init__(self, entrant: Entrant, terms: Terms) -> None:
        self.entrant, self._terms, self._has_qualified = entrant, terms, False
        self.outcome: Outcome | None = None  # once its last sitting is over
        # A software driver's time says little of a kernel, and is not worth an author's wait for sittings.
        sittings = sittings_on(entrant.device, 1 if entrant.device.is_software else None)
        self._schedule = Schedule(terms.settings.sample_s, sittings)
        self._sittings: list[Outcome] = []
        self._params: Mapping[str, int] = {}
        case = replace(terms.case, problem=entrant.problem_for(terms.case.problem))
        self._trial = Trial(entrant.variant, case, terms.params, rule=self._schedule.rule(entrant.device))
        self._bench = Bench(entrant.device, terms.settings, terms.threads)
        self._thread = threading.Thread(target=self._qualify, daemon=True)
        self._thread.start()

    @property
    def placing(self) -> Placing:
        assert self.outcome is not None
        return Placing(self.entrant, self.outcome, self._params)

    def qualifies(self) -> bool:
        self._thread.join()
        return self._has_qualified

    def sit(self) -> None:
        with ExitStack() as ending:
            bench = ending.enter_context(self._bench)
            if self._sittings:
                self._sittings.append(bench.measure_again(replace(self._trial, params=self._params)))
            else:
                self._sittings.append(self._first_sitting())
            self.outcome = self._schedule.conclude(self._sittings)
            if self.outcome is None:
                ending.pop_all()  # the worker stays, since its author is waiting

    def _first_sitting(self) -> Outcome:
        name, terms = self.entrant.variant.name, self._terms
        if terms.tune_s:
            _show(f"Tuning {name}, for up to {terms.tune_s:g} s")
            outcome, self._params = measure_tuned(self._bench, self._trial, terms.tune_s, terms.params)
            return outcome
        if self.qualifies():
            _show(f"Timing {name}")
            self._params = self._bench.params(self._trial)
        return self._bench.measure(self._trial)

    def _qualify(self) -> None:
        with suppress(Exception):  # its first sitting meets it again, where it can be reported
            self._bench.recipe(self._trial)
            self._has_qualified = self._bench.qualify(self._trial).status == "ok"


def _show(progress: str) -> None:
    print(one_line(progress), file=sys.stderr, flush=True)


def result_text(placings: Sequence[Placing], case: Case) -> str:
    mine, problem = placings[0], case.problem
    device = mine.entrant.device
    title = f"{problem.op} {problem.dtype} {problem.shape_text}, {case.values_text} values"
    lines = [f"{title}, on {device.id} ({device.name})", ""]
    if mine.time:
        columns = ["variant", "role", "device", "status", "median", "95%", "throughput", "error", "speed"]
        rows = [_cells(placing, mine.time.median_s, case) for placing in placings]
        lines += [*as_plain(Table("", columns, rows, "llllrrrrr")), ""]
    if mine.params:
        pairs = (f"{name}: {mine.params[name]}" for name in mine.entrant.variant.params)  # in its own order
        lines.append(f"params: {{{', '.join(pairs)}}}")
    for placing in placings:
        name, outcome = placing.entrant.variant.name, placing.outcome
        if outcome.status != "ok":
            gap = "\n" if outcome.status == "build_error" else " "
            lines.append(f"{name}: {outcome.status}:{gap}{outcome.reason}")
        lines += [f"{name}: {warning}" for warning in outcome.warnings]
        if outcome.timing:
            lines += [f"{name}: {warning}" for warning in outcome.timing.warnings if warning != device.caveat]
    if mine.time and device.caveat:
        lines.append(f"{device.id}: {device.caveat}")
    return printable("\n".join(lines)).rstrip()


def _cells(placing: Placing, my_median_s: float, case: Case) -> list[str]:
    variant, outcome, time = placing.entrant.variant, placing.outcome, placing.time
    cells = [variant.name, _ROLES[variant.role], placing.entrant.device.id, outcome.status]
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
