"""Whether a run has done what it was started for."""

from collections import Counter
from collections.abc import Sequence

from matmark.results.row import Row
from matmark.text import listing, shorten


def why_nothing_is_timed(rows: Sequence[Row]) -> str:
    """Empty if a row has a time."""
    if not rows:
        return "The run has no rows: no experiment has a variant for these devices. Check `variants` and `devices`."
    if any(row.is_ok for row in rows):
        return ""
    statuses = listing(f"{count:,} {status}" for status, count in Counter(row.status for row in rows).items())
    return f"No row was timed: {statuses}. The first, {rows[0].variant}: {shorten(rows[0].reason, 160)}"
