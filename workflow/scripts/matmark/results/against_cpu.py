"""Devices against the processor: against its textbook loop, and against its best code."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from matmark.results.grouping import by_case, by_device, fastest
from matmark.results.ratios import Ratio
from matmark.results.row import Row
from matmark.results.run import Run


@dataclass(frozen=True)
class TextbookRace:
    row: Row  # (a)
    all_cores: Row | None  # (b)
    one_core: Row | None  # (c)
    best_cpu: Row


@dataclass(frozen=True)
class Offload:
    """A GPU's best against the CPU's best, in one case."""

    alone: Ratio
    with_copies: Ratio | None  # of the GPU's row that finishes first once copies both ways count


def _cpu_rows(run: Run, row: Row) -> list[Row]:
    """Those of the row's own node; on a cluster where that has none, those of one other."""
    on_cpu = [
        other
        for other in run.timed_by_case[row.case]
        if other.is_host and other.role != "limit" and other.accuracy_rank <= row.accuracy_rank
    ]
    here = [other for other in on_cpu if other.node_class == row.node_class]
    return here or [other for other in on_cpu if other.node_class == fastest(on_cpu).node_class]


def textbook_races(run: Run, rows: Iterable[Row]) -> Iterator[TextbookRace]:
    """For each case that has the CPU's textbook loop: each device's own, and its best kernel."""
    for case in by_case(row for row in rows if row.is_ok and row.is_contender and not row.is_reduced):
        for same in by_device(case):
            plain = [row for row in same if row.is_first_rung and not row.is_host]
            best = fastest([row for row in same if not row.is_one_thread] or same)
            for row in plain + [best] * (best not in plain):
                on_cpu = _cpu_rows(run, row)
                if loops := {other.is_one_thread: other for other in on_cpu if other.is_first_rung}:
                    yield TextbookRace(row, loops.get(False), loops.get(True), fastest(on_cpu))


def _with_copies(row: Row) -> Row:
    return replace(
        row, median_s=row.end_to_end_s or 0, ci_low_s=row.end_to_end_low_s, ci_high_s=row.end_to_end_high_s
    )


def offloads(run: Run, rows: Iterable[Row]) -> list[Offload]:
    """One for each case that both this GPU and the CPU ran, smallest first. Peers count on both sides."""
    found = []
    for case in by_case(row for row in rows if row.is_ok and row.is_gpu and row.role != "limit"):
        if on_gpu := [row for row in case if not row.is_reduced and _cpu_rows(run, row)]:
            alone = Ratio(fastest(on_gpu), fastest(_cpu_rows(run, fastest(on_gpu))))
            copied = [_with_copies(row) for row in on_gpu if row.end_to_end_s]
            found.append(Offload(alone, Ratio(fastest(copied), alone.base) if copied else None))
    return sorted(found, key=lambda each: each.alone.row.size)


def break_even_text(found: list[Offload]) -> str:
    """From which size on the GPU wins with its copies. Only squares are in an order of size."""
    ratios = [each.with_copies for each in found if each.with_copies and each.alone.row.is_square]
    if len({ratio.row.size for ratio in ratios}) < 2 or len({ratio.row.batch for ratio in ratios}) > 1:
        return ""
    first = None
    for ratio in ratios:
        first = (first or ratio.row) if ratio.value > 1 else None
    if first is None:
        return "With copies it does not pay at the largest size that both ran."
    if first is ratios[0].row:
        return f"With copies it pays at every size, down to {first.shape_text}."
    return f"With copies it pays from {first.shape_text} up."
