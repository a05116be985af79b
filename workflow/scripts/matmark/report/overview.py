"""The table that the page, the terminal and the README open with: how each experiment came out."""

from collections.abc import Iterator
from dataclasses import dataclass

from matmark.report import quantities
from matmark.report.wording import brief_case, study_name
from matmark.results.grouping import by_case, by_device, groups
from matmark.results.ratios import Ratio, Standing, near_our_best, standing, times
from matmark.results.row import Row
from matmark.results.run import Run
from matmark.results.table import Cell, Line, Quantity, Table, table_of
from matmark.text import listing

NOTE = (
    "Speed-up is the geometric mean over the cases, and above 1 is a win. "
    "Doubts counts the cases that have a warning, or an interval wider than ±5%."
)

_DETAILS = ("Median", "Near our best")  # for each experiment's own table


@dataclass(frozen=True)
class Finding:
    """Of one experiment and dtype on one device. The user's kernels have a finding of their own."""

    rows: list[Row]
    best: Standing | None  # None where nothing was timed


def findings(run: Run, rows: list[Row]) -> Iterator[Finding]:
    for study in groups(rows, lambda row: (row.experiment, row.dtypes)):
        tested = {row.hardware_key for row in study if row.is_contender}
        for same in by_device(study):
            if same[0].hardware_key in tested and all(row.role == "peer" and row.is_ok for row in same):
                continue  # they are there for the kernels of another API
            contenders = (row for row in same if row.is_contender and not row.is_baseline)
            for kernels in groups(contenders, lambda row: row.role) or [same]:
                yield Finding(kernels, standing(run, kernels))


def leading_findings(run: Run, rows: list[Row]) -> list[Finding]:
    """For each hardware, those under its first API that has a ratio."""

    def key(finding: Finding) -> tuple[object, ...]:
        row = finding.rows[0]
        return (row.experiment, row.dtypes, row.hardware_key, row.role == "user")

    return [
        min(same, key=lambda each: (each.best is None, not (each.best and each.best.ratios)))
        for same in groups(findings(run, rows), key)
    ]


def doubts(run: Run, finding: Finding) -> dict[str, int]:
    """How many of its cases have each kind. A ratio is as doubtful as either of its rows."""
    best = finding.best
    cases = [[row] for row in best.winners] if best else []
    if best and best.spreads:
        shown = (ratio for spread in best.spreads[:1] + best.companions for ratio in spread.ratios)
        cases = by_case(row for ratio in shown for row in (ratio.row, ratio.base))
    return {
        "failed": len(by_case(row for row in finding.rows if row.has_failed)),
        "warned": sum(any(map(run.warnings, rows)) for rows in cases),
        "wide": sum(any(row.is_wide for row in rows) for rows in cases),
    }


def finding_cells(run: Run, finding: Finding) -> Line:
    counts, best = doubts(run, finding), finding.best
    doubted = Cell(
        ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count) or "none", **counts
    )
    if best is None:
        status = listing(row.status for row in finding.rows)
        return {
            "Speed-up": Cell(status, status=status),
            "Kernel": listing((x.series for x in finding.rows), 3),
        }
    planned = len(by_case(finding.rows))

    def extreme(ratio: Ratio, name: str) -> Cell:
        text = f"{times(ratio.value)} at {brief_case(ratio.row)}"
        return Cell(text * (planned > 1), **{name: ratio.value, f"{name}_case": ratio.row.case_text})

    cells: dict[str, str | None] = {}
    counted = len(best.winners)
    if best.spreads:
        spread = best.spreads[0]
        counted, is_limit = len(spread.ratios), spread.ratios[0].base.role == "limit"
        cells |= {
            "Speed-up": quantities.ratio(spread, "speedup"),
            "Verdict": None if is_limit else spread.verdict,
        }
        cells["Median"] = Quantity(times(spread.median) * (counted > 2), median=spread.median)
        cells |= {"Best": extreme(spread.best, "best"), "Worst": extreme(spread.worst, "worst")}
    cases = f"{counted:,}" + f" of {planned:,}" * (counted < planned) if planned > 1 else brief_case(best.row)
    near, compared = near_our_best(run, best.winners)
    further = [*best.companions, *(x for x in best.spreads[1:] if x not in best.companions)]
    further = [each for each in further if _is_worth_a_mention(each.ratios[0])]
    return cells | {
        "Cases": Cell(cases, cases=counted, cases_planned=planned),
        "Doubts": doubted,
        "Kernel": listing(best.kernels, 3),
        "Near our best": Cell(f"{near:,} of {compared:,}" * bool(compared), near=near, compared=compared),
        "Top speed": quantities.throughput(max(best.winners, key=lambda row: row.throughput)),
        "Also": quantities.further_ratios(further),
    }


def _is_worth_a_mention(ratio: Ratio) -> bool:
    """A less accurate peer and another API's copy are left to the table of each case."""
    return not ratio.remark and (ratio.base.role != "limit" or ratio.base.device_key == ratio.row.device_key)


def overview_line(run: Run, finding: Finding) -> Line:
    row = finding.rows[0]
    name = Cell(study_name(row), experiment=row.experiment, dtype=row.dtypes)
    return {"Experiment": name, "Device": row.place, **finding_cells(run, finding)}


def overview_table(run: Run, title: str, found: list[Finding]) -> Table:
    return table_of(title, (overview_line(run, finding) for finding in found), NOTE).without(*_DETAILS)
