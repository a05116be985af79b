"""Cutting a launch into submissions that a desktop's watchdog lets finish. It sees only numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from matmark.catalog.expressions import ceil_div

Triple = tuple[int, int, int]
_GROWTH = 8


@dataclass(frozen=True)
class Slice:
    pass_index: int
    groups: range


@dataclass(frozen=True)
class Watchdog:
    submission_s: float = 0.25  # Windows allows two seconds, and some Linux drivers less
    least_invocations: int = 1 << 18  # a smaller slice would leave much of a large GPU idle

    def next_size(self, size: int, took_s: float) -> int:
        """How many groups may follow a slice of `size`, while the pass's speed is still unknown."""
        return max(size, int(size * min(_GROWTH, self.submission_s / max(took_s, 1e-9))))

    def submissions(
        self, groups: Sequence[int], least_groups: Sequence[int], times_s: Sequence[float]
    ) -> list[list[Slice]]:
        """For passes of these sizes and times. A launch that is short enough stays in one piece."""
        planned: list[list[Slice]] = [[]]
        filled_s = 0.0
        for index, (count, least, time_s) in enumerate(zip(groups, least_groups, times_s, strict=True)):
            size = max(least, ceil_div(count, int(time_s / self.submission_s) + 1))
            for start in range(0, count, size):
                piece = range(start, min(start + size, count))
                piece_s = time_s * len(piece) / count
                if planned[-1] and filled_s + piece_s > self.submission_s:
                    planned.append([])
                    filled_s = 0.0
                planned[-1].append(Slice(index, piece))
                filled_s += piece_s
        return planned


def boxes(grid: Triple, groups: range) -> Iterator[tuple[Triple, Triple]]:
    """The corners and sizes of the few boxes that hold just these groups, counted along x first."""
    width, height, _ = grid
    at = groups.start
    while left := groups.stop - at:
        x, y, z = at % width, at // width % height, at // (width * height)
        if x or left < width:
            size = (min(width - x, left), 1, 1)
        elif y or left < width * height:
            size = (width, min(height - y, left // width), 1)
        else:
            size = (width, height, left // (width * height))
        yield (x, y, z), size
        at += size[0] * size[1] * size[2]
