"""A run in one screen of text."""

import re
import textwrap
from collections.abc import Sequence

from matmark.report.overview import Finding, doubts, findings, leading_findings, overview_line
from matmark.report.remarks import commonest_warning, driver_caveats, failures, missing_baselines
from matmark.results.grouping import group_by
from matmark.results.row import WIDE_MARGIN
from matmark.results.run import Run, tally
from matmark.results.table import NONE, Line, Quantity, as_plain, table_of
from matmark.text import abridge, counted, listing, shorten

_COLUMNS = 110
_LINES = 35
_FAILURES = 3
_MARKS = {"warned": "!", "wide": "~"}
_DISPENSABLE = ("Cases", "Top speed", "Also", "Kernel")  # the first goes first, where the table is too wide


def summary_text(run: Run, remarks: Sequence[str] = ()) -> str:
    models = group_by(run.devices, lambda row: row.device_name)
    devices = [f"{listing((row.place for row in same), 4)}: {name}" for name, same in models.items()]
    notes = _key_to_marks(run) + _at_most(devices, 4, "device")
    notes += _at_most([*missing_baselines(run), *driver_caveats(run), *remarks], 3, "remark")
    failed = failures(run)
    for failure in failed[:_FAILURES]:
        reason = re.sub(r"^/[^:\n]*/", "", failure.reasons[0])  # a compiler's folder would fill the line
        notes += [f"FAILED: {failure.title}", f"> {reason}"]
    if len(failed) > _FAILURES:
        notes.append(f"… and {counted(len(failed) - _FAILURES, 'more failure')} in the report")

    room, found = _LINES - 6 - len(notes), list(findings(run, run.rows))
    if len(found) >= room:  # a hardware's further APIs must not push whole experiments off the screen
        leading = leading_findings(run, run.rows)
        if further := len(found) - len(leading):
            notes.append(f"The report has {counted(further, 'more line')}, of further APIs.")
        room, found = room - 1, leading
    table = _at_most(_fitted([_line(run, finding) for finding in found]), room, "line")
    key = "Speed-up is the geometric mean over the cases; above 1 is a win." * any("×" in x for x in table)
    lines = [
        *textwrap.wrap(_heading(run), _COLUMNS),
        "",
        *table,
        "",
        *filter(None, [key]),
        *(shorten(x, _COLUMNS) for x in notes),
    ]
    return "".join((line if len(line) <= _COLUMNS else line[: _COLUMNS - 1] + "…") + "\n" for line in lines)


def _heading(run: Run) -> str:
    warned, wide = sum(bool(run.warnings(row)) for row in run.timed), sum(row.is_wide for row in run.timed)
    counts = [f"{warned:,} with a warning"] * bool(warned) + [f"{wide:,} with a wide interval"] * bool(wide)
    return "; ".join([f"Run {abridge(run.name, 30)}. {tally(run.rows)}", *counts]) + "."


def _key_to_marks(run: Run) -> list[str]:
    lines = []
    if warning := commonest_warning(run):
        lines += [
            f"! marks a warning, such as: {warning}",
            "To measure the rows that have one again: --config retry=warned",
        ]
    if any(row.is_wide for row in run.timed):
        lines.append(
            f"~ marks an interval wider than ±{WIDE_MARGIN:.0%}, or too few samples for one. Raise sample_s."
        )
    return lines


def _line(run: Run, finding: Finding) -> Line:
    cells, counts = dict(overview_line(run, finding)), doubts(run, finding)
    brief = {name: abridge(cells.get(name) or "", 22) for name in ("Experiment", "Device", "Kernel")}
    brief["Speed-up"] = abridge(cells.get("Speed-up") or NONE, 32)
    companions = [each.text for each in finding.best.companions] if finding.best else []
    brief["Speed-up"] = "; ".join([brief["Speed-up"], *companions])
    if finding.best and len(finding.best.kernels) > 1:
        brief["Kernel"] = f"{abridge(finding.best.kernels[0], 17)} etc."
    marks = "".join(mark for kind, mark in _MARKS.items() if counts[kind])
    brief["Speed-up"] = f"{brief['Speed-up']} {marks}".strip()
    for name in ("Best", "Worst"):
        brief[name] = Quantity((cells.get(name) or "").partition(" at ")[0])
    brief["Cases"] = abridge(cells.get("Cases") or "", 20)
    also = cells.get("Also") or ""
    return {
        **brief,
        "Top speed": cells.get("Top speed"),
        "Also": None
        if companions
        else also
        if finding.rows[0].is_integer_product
        else also.partition("; ")[0],
    }


def _fitted(lines: list[Line]) -> list[str]:
    table = table_of("", lines)
    for name in _DISPENSABLE:
        if max(map(len, as_plain(table)), default=0) > _COLUMNS:
            table = table.without(name)
    return as_plain(table)


def _at_most(lines: list[str], most: int, noun: str) -> list[str]:
    if len(lines) <= most:
        return lines
    return [*lines[: most - 1], f"… and {counted(len(lines) - most + 1, f'more {noun}')} in the report"]
