"""A run in one screen of text."""

import re
from collections.abc import Sequence

from matmark.report.findings import driver_caveats, failures, tally
from matmark.report.markup import NONE, Table, abridge, as_plain, counted, listing, shorten
from matmark.report.ratios import standing
from matmark.report.rows import Row, by_device, group_by
from matmark.report.run import Run, devices_of

_COLUMNS = 110
_LINES = 35
_FAILURES = 3


def summary_text(run: Run, remarks: Sequence[str] = ()) -> str:
    models = group_by(devices_of(run), lambda row: row.device_name)
    devices = [f"{listing((row.place for row in same), 4)}: {name}" for name, same in models.items()]
    notes = _at_most(devices, 4, "device") + _at_most([*driver_caveats(run), *remarks], 3, "remark")
    failed = failures(run)
    for failure in failed[:_FAILURES]:
        reason = re.sub(r"^/[^:\n]*/", "", failure.reasons[0])  # a compiler's folder would fill the line
        notes += [f"FAILED: {failure.title}", f"> {reason}"]
    if len(failed) > _FAILURES:
        notes.append(f"… and {counted(len(failed) - _FAILURES, 'more failure')} in the report")

    entries = [same for rows in run.experiments.values() for same in by_device(rows)]
    if (excess := len(entries) + len(notes) + 4 - _LINES) > 0:
        further = _further_apis(entries)[-excess - 1 :]
        entries = [rows for rows in entries if rows not in further]
        notes[:0] = [f"The report has {counted(len(further), 'more row')}, of further APIs."] * bool(further)
    cells = [_cells(run, same) for same in entries]
    columns = ["experiment", "device", "case", "best kernel", "throughput", "against"]
    table = as_plain(Table("", columns, cells, "llllrl")) if cells else []
    lines = [f"Run {run.name}. {tally(run.rows)}.", "", *_at_most(table, _LINES - 3 - len(notes), "row"), ""]
    return "".join(_clip(line) + "\n" for line in [*lines, *(shorten(note, _COLUMNS) for note in notes)])


def _further_apis(entries: list[list[Row]]) -> list[list[Row]]:
    """A hardware's second and third APIs, which must not push whole experiments off the screen."""
    alike = group_by(entries, lambda rows: (rows[0].experiment, rows[0].hardware_key))
    return [rows for same in alike.values() for rows in same[1:]]


def _cells(run: Run, rows: list[Row]) -> list[str]:
    where = [abridge(rows[0].experiment, 20), abridge(rows[0].place, 21)]
    best = standing(run, rows)
    if best is None:
        return [*where, NONE, NONE, NONE, listing(row.status for row in rows if not row.is_ok)]
    same_class = [ratio for ratio in best.ratios[1:] if ratio.base.accuracy == best.row.accuracy]
    against = ", ".join(ratio.text for ratio in [*best.ratios[:1], *same_class[-1:]]) or NONE
    return [*where, best.row.case_text, abridge(best.row.series, 22), best.row.throughput_text, against]


def _at_most(lines: list[str], most: int, noun: str) -> list[str]:
    if len(lines) <= most:
        return lines
    return [*lines[: most - 1], f"… and {counted(len(lines) - most + 1, f'more {noun}')} in the report"]


def _clip(line: str) -> str:
    """Drops a second ratio before it cuts into the first."""
    if len(line) > _COLUMNS and line.count("× ") > 1:
        line = line.rpartition(", ")[0]
    return line if len(line) <= _COLUMNS else line[: _COLUMNS - 1] + "…"
