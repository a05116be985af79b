"""One kernel and its rivals on one case, through the pipeline's own Bench."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from matmark.author.rivals import Entrant, rivals_of
from matmark.catalog.variant import Variant
from matmark.measure.bench import Bench, Settings, Trial
from matmark.measure.outcome import Outcome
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


def hold_contest(mine: Entrant, terms: Terms, catalog: Sequence[Variant]) -> Iterator[Placing]:
    """The kernel itself comes first. If it fails, its author is not kept waiting for the others."""
    first = _measure(mine, terms)
    yield first
    if first.outcome.status == "ok":
        for rival in rivals_of(mine, terms.case.problem, catalog):
            yield _measure(rival, replace(terms, params={}, tune_s=0.0))


def _measure(entrant: Entrant, terms: Terms) -> Placing:
    doing = f"tuning for {terms.tune_s:g} s" if terms.tune_s else "verifying and timing"
    print(f"{one_line(entrant.variant.name)} on {entrant.device.id}: building, {doing}", file=sys.stderr)
    case = replace(terms.case, problem=entrant.problem_for(terms.case.problem))
    trial = Trial(entrant.variant, case, terms.params)
    with Bench(entrant.device, terms.settings, terms.threads) as bench:
        if terms.tune_s:
            return Placing(entrant, *measure_tuned(bench, trial, terms.tune_s, terms.params))
        outcome = bench.measure(trial)
        return Placing(entrant, outcome, bench.params(trial) if outcome.status == "ok" else {})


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
        lines.append(f"params: {{{', '.join(f'{name}: {value}' for name, value in mine.params.items())}}}")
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
