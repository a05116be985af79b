"""Saying what was skipped in a text file."""

from collections.abc import Iterable, Mapping
from itertools import groupby

_MOST_RANGES = 6


def skipped_text(lines: Mapping[int, str], columns: Mapping[int, str] | None = None) -> str:
    """Each argument gives the reason for a number, counted from 1."""
    parts = [
        f"{numbered(noun, (number for number, each in reasons.items() if each == reason))} ({reason})"
        for noun, reasons in (("line", lines), ("column", columns or {}))
        for reason in dict.fromkeys(reasons[number] for number in sorted(reasons))
    ]
    return f"Skipped: {'; '.join(parts)}." if parts else "Nothing was skipped."


def numbered(noun: str, numbers: Iterable[int]) -> str:
    """As `lines 1–3, 7`."""
    ordered = sorted(numbers)
    runs = [[each for _, each in run] for _, run in groupby(enumerate(ordered), lambda at: at[1] - at[0])]
    text = ", ".join(f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:_MOST_RANGES])
    more = sum(map(len, runs[_MOST_RANGES:]))
    return f"{noun}{'s' * (len(ordered) > 1)} {text}{f' and {more:,} more' if more else ''}"
