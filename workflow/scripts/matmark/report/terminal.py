"""A run in one screen of text."""

import re
from collections.abc import Sequence
from dataclasses import replace

from matmark.report.overview import findings, leading_findings, overview_table
from matmark.report.remarks import driver_caveats, failures
from matmark.results.grouping import group_by
from matmark.results.run import Run, tally
from matmark.results.table import as_plain
from matmark.text import abridge, counted, listing, shorten

_COLUMNS = 110
_LINES = 35
_FAILURES = 3


def summary_text(run: Run, remarks: Sequence[str] = ()) -> str:
    models = group_by(run.devices, lambda row: row.device_name)
    devices = [f"{listing((row.place for row in same), 4)}: {name}" for name, same in models.items()]
    notes = _at_most(devices, 4, "device") + _at_most([*driver_caveats(run), *remarks], 3, "remark")
    failed = failures(run)
    for failure in failed[:_FAILURES]:
        reason = re.sub(r"^/[^:\n]*/", "", failure.reasons[0])  # a compiler's folder would fill the line
        notes += [f"FAILED: {failure.title}", f"> {reason}"]
    if len(failed) > _FAILURES:
        notes.append(f"… and {counted(len(failed) - _FAILURES, 'more failure')} in the report")

    room, found = _LINES - 3 - len(notes), list(findings(run))
    if len(found) >= room:  # a hardware's further APIs must not push whole experiments off the screen
        found = leading_findings(run)
    table = overview_table(run, "", found).without("Verdict", "Best", "Cases", "Also")
    brief = as_plain(replace(table, rows=[[abridge(cell, 24) for cell in row] for row in table.rows]))
    lines = [f"Run {run.name}. {tally(run.rows)}.", "", *_at_most(brief, room, "line"), ""]
    lines += [shorten(note, _COLUMNS) for note in notes]
    return "".join((line if len(line) <= _COLUMNS else line[: _COLUMNS - 1] + "…") + "\n" for line in lines)


def _at_most(lines: list[str], most: int, noun: str) -> list[str]:
    if len(lines) <= most:
        return lines
    return [*lines[: most - 1], f"… and {counted(len(lines) - most + 1, f'more {noun}')} in the report"]
