"""Figures that sum up many cases against the peers, and stay readable with hundreds of them."""

import itertools
import math
import statistics
from dataclasses import dataclass, replace

from matmark.report.charts import WHISKERS, AxisOptions, Chart, Mark, Panel
from matmark.report.overview import leading_findings
from matmark.report.selection import Selection
from matmark.report.wording import brief_case
from matmark.results.grouping import by_device, group_by, groups
from matmark.results.ratios import Ratio, Spread, Standing, standing, standings_by_kind, times
from matmark.results.row import Row

_MOST_BARS = 24
_AXES = ("m", "n", "k", "batch")
_LEAST_FILLED = 0.6  # of a heat map's cells, for it to be worth drawing
_SPREADS = "A bar is the geometric mean over the cases, and its whisker runs from the worst case to the best."


def ratio_chart(title: str, caption: str, panels: list[Panel]) -> Chart:
    if any(mark.text.startswith("≈") for panel in panels for mark in panel.marks):
        caption += " ≈ marks too few samples for an interval."
    return Chart("ratios", title, caption, panels, "Speed-up", "×", parity=1)


def _judged(speedup: Ratio | Spread, base: Row) -> str:
    is_tie = speedup.verdict == "tie" and base.role != "limit"
    return "≈" * (speedup.interval is None) + speedup.text + ", tie" * is_tie


def spread_marks(best: Standing, label: str, row: Row | None = None) -> list[Mark]:
    """The headline's bar, and below it those of its companions. They are in `row`'s colour, or else their verdict's."""

    def mark(spread: Spread) -> Mark:
        reach = (spread.worst.value, spread.best.value) if len(spread.ratios) > 1 else None
        base, rows = spread.ratios[0].base, tuple(ratio.row for ratio in spread.ratios)
        ink = "" if row else "limit" if base.role == "limit" else spread.verdict
        text = _judged(spread, base)
        return Mark(row or best.row, label, spread.value, reach, text=text, ink=ink, averaged=rows)

    return list(map(mark, best.spreads[:1] + best.companions))


def overview(chosen: Selection) -> Chart:
    found = [x.best for x in leading_findings(chosen.run, chosen.timed) if x.best and x.best.spreads]
    marks = {
        id(best.row): spread_marks(best, chosen.study(best.row) + ", yours" * (best.row.role == "user"))
        for best in found
    }
    panels = [
        Panel(chosen.title(same[0]), [mark for row in same for mark in marks[id(row)]])
        for same in by_device(x.row for x in found)
    ]
    has_grey = any(mark.ink not in ("win", "loss") for panel in panels for mark in panel.marks)
    return ratio_chart(
        "Speed-up in each experiment", _SPREADS + " Grey is neither a win nor a loss." * has_grey, panels
    )


def ratios(chosen: Selection) -> Chart:
    def marks(best: Standing) -> list[Mark]:
        row = next(row for row in reversed(best.winners) if row.series == best.kernels[0])
        return spread_marks(
            best, f"{chosen.study(row)}: {chosen.variant(row)}" + " etc." * (len(best.kernels) > 1), row
        )

    panels = []
    for on_device in by_device(chosen.timed):
        studies = groups(on_device, lambda row: (row.experiment, row.dtypes))
        found = (each for same in studies for each in standings_by_kind(chosen.run, same))
        panels.append(Panel(chosen.title(on_device[0]), [mark for each in found for mark in marks(each)]))
    return ratio_chart("The best kernels of each kind, against the peers", _SPREADS, panels)


def _standings(chosen: Selection) -> list[Standing]:
    """For each device and study. Where the user's kernels are among the rows, these are what is asked about."""
    found: list[Standing] = []
    for same in chosen.by_study(chosen.timed):
        users = [row for row in same if row.role == "user" and not row.is_baseline]
        found += filter(None, [standing(chosen.run, users or same)])
    return found


def _which_kernel(found: list[Standing]) -> str:
    are_auto = {row.is_auto for best in found for row in best.winners}
    if are_auto == {True}:
        return "The kernel that auto chose in each case."
    return "The fastest kernel of each case" + ", or auto's where that was timed" * (True in are_auto) + "."


def shape_ratios(chosen: Selection) -> Chart:
    found = [best for best in _standings(chosen) if best.spreads and len(best.spreads[0].ratios) > 1]
    has_bars = all(len(best.spreads[0].ratios) <= _MOST_BARS for best in found)

    def panel(of_study: Standing) -> Panel:
        spread, base_name = of_study.spreads[0], of_study.spreads[0].base_name
        in_order, marks = sorted(spread.ratios, key=lambda ratio: -ratio.value), []
        kernels_vary = len({ratio.row.series for ratio in in_order}) > 1
        for rank, ratio in enumerate(in_order):
            row, kernel = ratio.row, chosen.variant(ratio.row)
            text = _judged(ratio, ratio.base).replace(f" {base_name}", "") + f", {kernel}" * kernels_vary
            label = brief_case(row) if has_bars else kernel
            marks.append(Mark(row, label, ratio.value, ratio.interval, len(in_order) - rank, text))
        best, worst = (f"{times(x.value)} at {brief_case(x.row)}" for x in (spread.best, spread.worst))
        title = chosen.title(
            in_order[0].row, f"{chosen.which_study(in_order[0].row)} mean {of_study.text}".strip()
        )
        return Panel(title, marks, corners=("", "") if has_bars else (f"Best {best}", f"Worst {worst}"))

    title, panels = "Speed-up in each case, sorted", list(map(panel, found))
    caption = f"{_which_kernel(found)} Above 1 is a win. {WHISKERS}"
    if has_bars:
        return ratio_chart(title, caption, panels)
    across, linear = "Cases, from the worst to the best", AxisOptions(scale="linear")
    chart = Chart("scatter", title, caption, panels, "Speed-up", "×", across, parity=1, other_axis=linear)
    return replace(chart, shares_other_axis=False)


@dataclass(frozen=True)
class _Grid:
    across: str
    upright: str
    is_coarse: bool  # whether sizes are rounded to powers of two, so that scattered shapes share cells

    def cell(self, row: Row) -> tuple[int, int]:
        x, y = (getattr(row, axis) or 0 for axis in (self.across, self.upright))
        return (2 ** round(math.log2(x)), 2 ** round(math.log2(y))) if self.is_coarse and x and y else (x, y)

    def filled_cells(self, rows: list[Row]) -> int:
        """0 unless the rows fill most of a grid."""
        cells = set(map(self.cell, rows))
        columns, lines = len({x for x, _ in cells}), len({y for _, y in cells})
        return len(cells) * (
            min(columns, lines) > 1 and len(cells) >= max(6, _LEAST_FILLED * columns * lines)
        )


def _grid_for(rows: list[Row], axes: tuple[str, ...]) -> _Grid | None:
    pairs = [(axes[0], axes[1])] if axes else list(itertools.combinations(_AXES, 2))
    is_scattered = len({row.shape for row in rows}) > _MOST_BARS
    for is_coarse in (False, True)[: 1 + is_scattered]:
        grid = max((_Grid(*pair, is_coarse) for pair in pairs), key=lambda each: each.filled_cells(rows))
        if grid.filled_cells(rows):
            return grid
    return grid if axes else None


def _cell(x: int, y: int, cases: list[tuple[Row, float]]) -> Mark:
    rows, values = zip(*cases, strict=True)
    return Mark(rows[0], "", statistics.geometric_mean(values), at=x, at_height=y, averaged=rows)


def _has_gaps(marks: list[Mark]) -> bool:
    return len(marks) < len({mark.at for mark in marks}) * len({mark.at_height for mark in marks})


def heatmap(chosen: Selection) -> Chart:
    found, grid = _standings(chosen), _grid_for(chosen.timed, chosen.request.axes)
    if grid is None:
        return Chart("grid", "", "", [])
    has_ratios = any(best.spreads for best in found)
    panels, is_averaged = [], False
    for best in (each for each in found if bool(each.spreads) == has_ratios):
        values = [(row, row.throughput) for row in best.winners]
        against = ""
        if has_ratios:
            values, against = (
                [(x.row, x.value) for x in best.spreads[0].ratios],
                f"over {best.spreads[0].base_name}" + "".join(f"; mean {x.text}" for x in best.companions),
            )
        cells = group_by(values, lambda each: grid.cell(each[0]))
        is_averaged = is_averaged or len(cells) < len(values)
        marks = [_cell(x, y, same) for (x, y), same in cells.items() if x and y]
        panels.append(
            Panel(chosen.title(best.row, f"{chosen.which_study(best.row)} {against}".strip()), marks)
        )
    caption = _which_kernel(found) + " Blue is a win, and red a loss." * has_ratios
    caption += " A grey cell has no case." * any(_has_gaps(panel.marks) for panel in panels)
    caption += " Sizes are rounded to the nearest power of two." * grid.is_coarse
    caption += " A cell is the geometric mean of its cases." * is_averaged
    chart = Chart("grid", f"Throughput over {grid.across} and {grid.upright}", caption, panels)
    if has_ratios:
        chart = replace(
            chart,
            title=chart.title.replace("Throughput", "Speed-up"),
            quantity="Speed-up",
            unit="×",
            parity=1,
        )
    return replace(chart, across=grid.across, upright=grid.upright)
