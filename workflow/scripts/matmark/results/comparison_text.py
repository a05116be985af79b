"""A comparison of two runs, for the terminal."""

import json
import re
import statistics
from typing import Any

from matmark.results.comparison import (
    ROUGH_FACTOR,
    ROUGH_FACTOR_ON_A_PROCESSOR,
    Comparison,
    Pair,
    manifest_differences,
)
from matmark.results.grouping import group_by
from matmark.results.row import Row
from matmark.results.run import Run
from matmark.results.table import NONE, Table, as_plain
from matmark.text import counted, listing, one_line, shorten
from matmark.units import format_seconds

_WIDE_MARGIN = 0.15


def comparison_lines(before: Run, after: Run, comparison: Comparison) -> list[str]:
    timed = [pair for pair in comparison.pairs if pair.is_timed]
    columns = ["experiment", "device", "case", "variant", "A", "B", "B/A", "interval", "B is", "note"]
    cells = [_cells(before, after, pair) for pair in timed]
    lines = [one_line(f"A is the run {before.name}, and B is the run {after.name}."), ""]
    lines += as_plain(Table("", columns, cells, "llllrrrlll")) if cells else ["No row is timed in both."]

    changed = [pair for pair in comparison.pairs if pair.before.status != pair.after.status]
    lines += _part("Status changed", [_status_change(pair) for pair in changed])
    lines += _part("No partner, only in A", _unpaired(comparison.only_before))
    lines += _part("No partner, only in B", _unpaired(comparison.only_after))
    differences = [f"{key}: {_show(a)} -> {_show(b)}" for key, a, b in manifest_differences(before, after)]
    lines += _part("The manifests differ", differences)

    verdicts = [pair.verdict for pair in timed]
    counts = [f"{verdicts.count(word)} {word}" for word in ("faster", "slower", "not distinguishable")]
    lines += ["", f"{counted(len(timed), 'pair')}: {', '.join(counts)}."]
    moved = [pair for pair in timed if pair.after.role == "peer" and pair.verdict != "not distinguishable"]
    if moved:
        names = listing(pair.after.variant for pair in moved)
        lines.append(f"Peers changed too ({names}), so the cause may be the machine and not the kernels.")
    if bare := sum(pair.time_ratio.interval is None for pair in timed):
        lines.append(
            f"For {counted(bare, 'pair')} with under six samples, only a factor of {ROUGH_FACTOR} "
            f"({ROUGH_FACTOR_ON_A_PROCESSOR:g} on a processor) counts as a change. Raise sample_s to tell smaller ones."
        )
    return lines


def regression_lines(regressions: list[Pair], percent: float) -> list[str]:
    causes = [
        f"{_name(pair.after)}: {pair.time_ratio.value - 1:.1%} slower"
        if pair.is_timed
        else _status_change(pair)
        for pair in regressions
    ]
    title = f"{counted(len(regressions), 'regression')} beyond {percent:g}%"
    return _part(title, causes) or ["", f"No regression beyond {percent:g}%."]


def blind_spot_lines(pairs: list[Pair], percent: float) -> list[str]:
    """Passing says little where the intervals are wide, so say how little."""
    caught = [pair.least_caught(percent) - 1 for pair in pairs if pair.is_timed]
    blind = [each for each in caught if each > percent / 100 + _WIDE_MARGIN]
    if not blind:
        return []
    return [
        f"Noise would hide a slowdown of about {statistics.median(blind):.0%} in {len(blind)} of "
        f"{counted(len(caught), 'pair')}. Raise sample_s, or use a quieter machine."
    ]


def _cells(before: Run, after: Run, pair: Pair) -> list[str]:
    a, b, ratio = pair.before, pair.after, pair.time_ratio
    notes = [
        f"{column} {old} -> {new}"
        for column in ("experiment", "device", "params", "threads", "accuracy", "seeds", "shape_name")
        if (old := getattr(a, column)) != (new := getattr(b, column))
    ]
    notes += [
        f"{name} has a warning" for name, run, row in (("A", before, a), ("B", after, b)) if run.warnings(row)
    ]
    place = a.place if a.place == b.place else f"{a.place} -> {b.place}"
    interval = "{:.3f} to {:.3f}".format(*ratio.interval) if ratio.interval else NONE
    times = [format_seconds(a.median_s), format_seconds(b.median_s), f"{ratio.value:.3f}", interval]
    return [a.experiment, place, a.case_text, a.series, *times, pair.verdict, "; ".join(notes)]


def _name(row: Row) -> str:
    return f"{row.experiment}: {row.series} on {row.place} at {row.case_text}"


def _status_change(pair: Pair) -> str:
    reason = f" ({shorten(pair.after.reason, 100)})" if pair.after.reason else ""
    return f"{_name(pair.after)}: {pair.before.status} -> {pair.after.status}{reason}"


def _unpaired(rows: list[Row]) -> list[str]:
    return [
        f"{experiment} on {place}, {counted(len(same), 'row')}: "
        f"{listing((row.series for row in same), 12)} at {listing(row.case_text for row in same)}"
        for (experiment, place), same in group_by(rows, lambda row: (row.experiment, row.place)).items()
    ]


def _show(value: Any) -> str:
    if value is None or isinstance(value, dict):
        return "absent" if value is None else "present"
    text = value if isinstance(value, str) else json.dumps(value)
    return text[:12] if re.fullmatch("[0-9a-f]{40,64}", text) else shorten(text, 300)


def _part(title: str, lines: list[str]) -> list[str]:
    return ["", f"{title}:", *(f"  {one_line(line)}" for line in lines)] if lines else []
