"""The table that the page, the terminal and the README open with: how each experiment came out."""

from collections.abc import Iterator
from dataclasses import dataclass

from matmark.results.grouping import by_device, groups
from matmark.results.ratios import Ratio, Standing, standing, times
from matmark.results.row import Row
from matmark.results.run import Run
from matmark.results.table import Line, Quantity, Table, table_of
from matmark.text import listing

NOTE = (
    "Speed-up is the geometric mean, over the cases, of the peer's time over that of the fastest kernel. "
    "Above 1 is a win."
)


@dataclass(frozen=True)
class Finding:
    """Of one experiment and dtype on one device. The user's kernels have a finding of their own."""

    rows: list[Row]
    best: Standing | None  # None where nothing was timed


def findings(run: Run) -> Iterator[Finding]:
    for study in groups(run.rows, lambda row: (row.experiment, row.dtype)):
        for same in by_device(study):
            for kernels in groups((row for row in same if row.is_contender), lambda row: row.role) or [same]:
                yield Finding(kernels, standing(run, kernels))


def leading_findings(run: Run) -> list[Finding]:
    """For each hardware, those under its first API that has a ratio."""

    def key(finding: Finding) -> tuple[object, ...]:
        row = finding.rows[0]
        return (row.experiment, row.dtype, row.hardware_key, row.role == "user")

    return [
        min(same, key=lambda each: (each.best is None, not (each.best and each.best.ratios)))
        for same in groups(findings(run), key)
    ]


def standing_cells(run: Run, best: Standing) -> Line:
    def at(ratio: Ratio) -> str | None:
        return f"{times(ratio.value)} at {ratio.row.case_text}" if len(best.winners) > 1 else None

    top, rested_on = max(best.winners, key=lambda row: row.throughput), best.winners
    cells: dict[str, str | None] = {"Kernel": listing((row.series for row in reversed(best.winners)), 3)}
    if best.spreads:
        spread = best.spreads[0]
        rested_on = rested_on + [ratio.base for ratio in spread.ratios]
        is_limit = spread.ratios[0].base.role == "limit"
        cells |= {"Speed-up": spread.text, "Verdict": None if is_limit else spread.verdict}
        cells |= {"Best": at(spread.best), "Worst": at(spread.worst)}
    warned = sum(bool(run.warnings(row)) for row in rested_on)
    return cells | {
        "Cases": f"{len(best.winners):,}" if len(best.winners) > 1 else top.case_text,
        "Top speed": Quantity(top.throughput_text),
        "Doubts": f"{warned} warned" if warned else None,
        "Also": "; ".join(each.text for each in best.spreads[1:]),
    }


def overview_table(run: Run, title: str, found: list[Finding]) -> Table:
    def line(finding: Finding) -> Line:
        row = finding.rows[0]
        idle = {"Kernel": listing(each.status for each in finding.rows)}
        cells = standing_cells(run, finding.best) if finding.best else idle
        return {"Experiment": row.experiment, "Device": row.place, **cells}

    return table_of(title, map(line, found), NOTE)
