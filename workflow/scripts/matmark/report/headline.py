"""The README's table: for each kind of work, the best kernel under each API, and where it does worst."""

from collections.abc import Iterator

from matmark.report.markup import NONE, Table
from matmark.report.ratios import Ratio, Standing, standing, standings_by_device
from matmark.report.rows import Row, by_device, group_by
from matmark.report.run import Run

_OP_NAMES = {"gemm": "product", "transpose_inplace": "transpose in place"}


def headline_table(run: Run, on_hardware: list[Row]) -> Table:
    devices = [same[0] for same in by_device(on_hardware)]
    cells = []
    for note, rows in _contests(run, on_hardware):
        if leader := _leader(run, rows):
            row, worst = leader.row, leader.worst
            work = f"{row.dtype} {_OP_NAMES.get(row.op, row.op)}{note}, {_case_text(row)}"
            results = [
                _result(run, [x for x in rows if x.device_key == each.device_key], row) for each in devices
            ]
            lowest = NONE if len(leader.across_cases) < 2 else _lowest(worst)
            cells.append([work, *results, lowest if row.device_key == devices[0].device_key else NONE])
    columns = ["Work", *(each.api for each in devices), f"{devices[0].api}'s lowest, of all cases"]
    return Table("", columns, cells, "l" * len(columns))


def _leader(run: Run, rows: list[Row]) -> Standing | None:
    """Of the hardware's first API that has a yardstick."""
    return next((each for each in standings_by_device(run, rows) if each.headline), None)


def _contests(run: Run, rows: list[Row]) -> Iterator[tuple[str, list[Row]]]:
    for same in group_by(rows, lambda row: (row.op, row.dtype)).values():
        yield "", same
        leader = _leader(run, same)
        # Where the peer has no matrix units to use, the best kernel without them is a contest of its own.
        if leader and (leader.row.engine, leader.row.accuracy) == ("matrix", "fp32"):
            yield " without matrix units", [row for row in same if row.engine != "matrix"]


def _result(run: Run, on_device: list[Row], leader: Row) -> str:
    """In the leader's case if the device ran it, and against the leader's yardsticks, so that a line compares."""
    contenders = [row for row in on_device if row.is_contender]
    best = standing(run, [row for row in contenders if row.case == leader.case] or contenders)
    if best is None:
        return NONE
    fair = [ratio for ratio in best.ratios if not ratio.base.is_reduced or best.row.is_reduced]
    shown = [ratio for ratio in fair if ratio.base.device_key == leader.device_key] or fair
    where = "" if best.row.case_text == leader.case_text else f" at {_case_text(best.row)}"
    ratios = ", ".join(ratio.text for ratio in shown)
    return ": ".join(filter(None, [f"{best.row.series}{where}, {best.row.throughput_text}", ratios]))


def _lowest(ratio: Ratio) -> str:
    return f"{ratio.row.series} at {_case_text(ratio.row)}: {ratio.text}"


def _case_text(row: Row) -> str:
    is_square = len(set(row.shape)) == 1
    return (
        row.case_text.replace(row.shape_text, f"{row.m}{'³' if row.k else '²'}")
        if is_square
        else row.case_text
    )
