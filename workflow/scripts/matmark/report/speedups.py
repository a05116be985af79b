"""Devices against the processor: against its textbook loop, and against its best code."""

from collections.abc import Iterable
from dataclasses import dataclass

from matmark.report.ratios import Ratio
from matmark.report.rows import Row, by_case, by_device, fastest
from matmark.report.run import Run


@dataclass(frozen=True)
class TextbookRace:
    row: Row  # (a)
    all_cores: Row | None  # (b)
    one_core: Row | None  # (c)
    best_cpu: Row | None


@dataclass(frozen=True)
class Offload:
    """A GPU's best against the CPU's best, in one case."""

    alone: Ratio
    with_copies: Row | None  # the GPU's row that finishes first once copies both ways count

    @property
    def speedup_with_copies(self) -> float | None:
        if self.with_copies and self.with_copies.end_to_end_s:
            return self.alone.base.median_s / self.with_copies.end_to_end_s
        return None


def _cpu_rows(run: Run, row: Row) -> list[Row]:
    """Those of the row's own node; on a cluster where that has none, those of one other."""
    on_cpu = [
        other
        for other in run.timed_by_case[row.case]
        if other.backend == "cpu" and other.role != "limit" and other.accuracy_rank <= row.accuracy_rank
    ]
    here = [other for other in on_cpu if other.node_class == row.node_class]
    return here or [other for other in on_cpu if other.node_class == fastest(on_cpu).node_class]


def textbook_races(run: Run, rows: Iterable[Row]) -> list[TextbookRace]:
    """For each case that has the CPU's `naive`: each device's own `naive`, and its best kernel."""
    races = []
    for case in by_case(row for row in rows if row.is_ok and row.is_contender and not row.is_reduced):
        for same in by_device(case):
            naive = [row for row in same if row.variant == "naive" and row.backend != "cpu"]
            best = fastest([row for row in same if not row.is_one_thread] or same)
            for row in naive + [best] * (best not in naive):
                on_cpu = _cpu_rows(run, row)
                loops = {other.is_one_thread: other for other in on_cpu if other.variant == "naive"}
                if loops:
                    races.append(TextbookRace(row, loops.get(False), loops.get(True), fastest(on_cpu)))
    return races


def offloads(run: Run, rows: Iterable[Row]) -> list[Offload]:
    """One for each case that both this GPU and the CPU ran, smallest first. Peers count on both sides."""
    found = []
    for case in by_case(row for row in rows if row.is_ok and row.is_gpu and row.role != "limit"):
        rivals = [row for row in case if not row.is_reduced and _cpu_rows(run, row)]
        if rivals:
            best = fastest(rivals)
            copied = [row for row in rivals if row.end_to_end_s]
            first_home = min(copied, key=lambda row: row.end_to_end_s or 0, default=None)
            found.append(Offload(Ratio(best, fastest(_cpu_rows(run, best))), first_home))
    return sorted(found, key=lambda each: each.alone.row.size)


def break_even(speedups: list[tuple[Row, float]]) -> Row | None:
    """The smallest case from which the GPU wins every larger one too."""
    first = None
    for row, speedup in speedups:
        first = (first or row) if speedup > 1 else None
    return first
