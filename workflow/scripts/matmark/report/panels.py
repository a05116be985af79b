"""Drawing one panel with seaborn. Lengths are in inches."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from matmark.report.bars import draw_bars
from matmark.report.charts import CEILING, SLOPE, Chart, Mark, Panel
from matmark.report.lettering import GAP, fit, thinned, width
from matmark.report.maps import draw_error_map, draw_grid
from matmark.report.number_axes import length_in, number_axis, value_axis
from matmark.report.style import GREY, HOLLOW, Ink, ink_of
from matmark.results.grouping import distinct, group_by

BAR_PITCH = 0.135
PLOT_HEIGHT = 1.35
NUMBERS_WIDTH = 0.52  # an axis of numbers with its name, at the left
_CATEGORY_PITCH = 0.19
_LONGEST_LABEL = 0.48  # of the panel's width
_POINT_PT = 5.7
_TALLEST_GRID = 2.7
_CROWD = 60  # points, beyond which they are drawn smaller
_MANY_SIZES = 14  # from here on, a tick and a full marker for each would run together


@dataclass(frozen=True)
class PanelLayout:
    """The room that a panel needs, and how to fill its axes once they have a width."""

    left: float
    height: float
    paint: Callable[[Axes, float], None]
    has_lines: bool = False


def lay_out_panel(chart: Chart, panel: Panel, inks: dict[str, Ink], room: float) -> PanelLayout:
    """`inks` are by series where the chart has a key, and else by variant."""
    layout = _natural_layout(chart, panel, inks, room)
    return replace(layout, height=chart.height_in or layout.height)


def _natural_layout(chart: Chart, panel: Panel, inks: dict[str, Ink], room: float) -> PanelLayout:
    marks = panel.marks
    if chart.form == "map":
        return PanelLayout(NUMBERS_WIDTH + 0.15, 1.6, lambda axes, _: draw_error_map(axes, panel))
    if chart.form == "grid":
        height = min(max(PLOT_HEIGHT, BAR_PITCH * len({mark.at_height for mark in marks})), _TALLEST_GRID)
        return PanelLayout(NUMBERS_WIDTH + 0.1, height, lambda axes, _: draw_grid(axes, chart, marks))
    if chart.has_bars:
        labels = [fit(mark.series, _LONGEST_LABEL * room) for mark in marks]
        colours = [ink_of(mark, inks).colour for mark in marks]
        left, height = max(map(width, labels)) + 2 * GAP, BAR_PITCH * len(labels) + GAP
        return PanelLayout(
            left, height, lambda axes, span: draw_bars(axes, span, chart, marks, labels, colours)
        )
    if chart.form == "profile":
        labels = [fit(str(at), _LONGEST_LABEL * room) for at in distinct(mark.at for mark in marks)]
        if (max(map(width, labels)) + GAP) * len(labels) <= room - NUMBERS_WIDTH - 0.2:
            left, height, side = NUMBERS_WIDTH, PLOT_HEIGHT, "x"
        else:
            left, height, side = max(map(width, labels)) + 0.24, max(1.0, _CATEGORY_PITCH * len(labels)), "y"
        return PanelLayout(
            left, height, lambda axes, _: _profile(axes, chart, marks, labels, inks, side), side == "x"
        )
    paint, has_lines = _roofline if chart.form == "roofline" else _curves, chart.form == "lines"
    return PanelLayout(
        NUMBERS_WIDTH, PLOT_HEIGHT, lambda axes, span: paint(axes, span, chart, panel, inks), has_lines
    )


def _lines(
    axes: Axes, marks: list[Mark], places: list[float], inks: dict[str, Ink], orient: str, joined: bool
) -> None:
    """`orient` names the axis that the places are on."""
    series = distinct(mark.series for mark in marks)
    numbers = [f"s{series.index(mark.series)}" for mark in marks]
    values = [mark.value for mark in marks]
    frame = pd.DataFrame({"place": places, "value": values, "series": numbers})
    by_key = {f"s{number}": inks[name] for number, name in enumerate(series)}
    shared: dict[str, Any] = {
        **({"x": "place", "y": "value"} if orient == "x" else {"x": "value", "y": "place"}),
        "hue": "series",
        "style": "series",
        "legend": False,
        "ax": axes,
        "palette": {key: ink.colour for key, ink in by_key.items()},
        "markers": {key: ink.marker for key, ink in by_key.items()},
    }
    is_crowded = not joined and len(marks) > _CROWD
    if joined or is_crowded:  # a line's markers are written out far faster than as many scattered points
        dashes = {key: (3, 1.5) if ink.is_dashed else "" for key, ink in by_key.items()}
        sizes = {"linewidth": 1, "markersize": 4, "markeredgewidth": 0.3}
        sns.lineplot(frame, dashes=dashes, estimator=None, orient=orient, **sizes, **shared)
        for line, ink in zip(axes.lines, by_key.values(), strict=True):
            if ink.is_hollow:
                line.set(markeredgecolor=ink.colour, **HOLLOW)
            if is_crowded:
                line.set(linestyle="none", markeredgewidth=(0.3 if orient == "x" else 0.7) * ink.is_hollow)
            # Upright, each case has a line to itself.
            if orient == "x" and (is_crowded or np.size(line.get_xdata()) > _MANY_SIZES):
                line.set_markersize(line.get_markersize() / 2)
    else:
        sns.scatterplot(frame, zorder=3, **shared)
        own = [inks[mark.series] for mark in marks]
        axes.collections[0].set(
            sizes=[_POINT_PT**2 * (1.2 if ink.is_hollow else 1) for ink in own],
            facecolor=["none" if ink.is_hollow else ink.colour for ink in own],
            edgecolor=[ink.colour if ink.is_hollow else "white" for ink in own],
            linewidth=[0.7 if ink.is_hollow else 0.3 for ink in own],
        )
    for name, same in group_by(zip(marks, places, strict=True), lambda each: each[0].series).items():
        ends = [(place, end) for mark, place in same for end in (*mark.extent, math.nan)]  # nan lifts the pen
        along, across = zip(*ends, strict=True)
        xs, ys = (along, across) if orient == "x" else (across, along)
        axes.plot(xs, ys, color=inks[name].colour, lw=0.3 if is_crowded else 0.7, solid_capstyle="butt")


def _uncover(axes: Axes, marks: list[Mark], inks: dict[str, Ink]) -> None:
    """Enlarges a point that another variant's would hide. The axes have their final limits."""
    if len(marks) > _CROWD:
        return
    points = axes.collections[0]
    at_pt = axes.transData.transform(points.get_offsets()) * 72 / axes.figure.dpi
    sizes = np.array(points.get_sizes())  # type: ignore[attr-defined]
    for index, mark in enumerate(marks):
        near = np.flatnonzero(np.hypot(*(at_pt[index + 1 :] - at_pt[index]).T) < _POINT_PT / 3) + index + 1
        covering = {marks[each].series for each in near if not inks[marks[each].series].is_hollow}
        if not inks[mark.series].is_hollow:
            sizes[index] *= 1 + 1.2 * min(2, len(covering - {mark.series}))
    points.set(sizes=sizes)


def _profile(
    axes: Axes, chart: Chart, marks: list[Mark], labels: list[str], inks: dict[str, Ink], side: str
) -> None:
    categories = distinct(mark.at for mark in marks)
    _lines(axes, marks, [categories.index(mark.at) for mark in marks], inks, side, joined=side == "x")
    value_axis(axes, "y" if side == "x" else "x", chart, chart.on_one_scale(marks))
    (axes.xaxis if side == "x" else axes.yaxis).set_ticks(range(len(labels)), labels)
    limits, name = (
        (-0.5, len(labels) - 0.5),
        fit(chart.other_axis.label or chart.across, length_in(axes, side)),
    )
    axes.set(**{f"{side}lim": limits if side == "x" else limits[::-1], f"{side}label": name})
    axes.grid(True)
    if side == "y":
        _uncover(axes, marks, inks)


def _curves(axes: Axes, span: float, chart: Chart, panel: Panel, inks: dict[str, Ink]) -> None:
    marks, options = panel.marks, chart.other_axis
    places, kin = [float(mark.at) for mark in marks], chart.on_one_scale(marks)
    _lines(axes, marks, places, inks, "x", joined=chart.form == "lines")
    value_axis(axes, "y", chart, kin)
    if any(panel.corners) and chart.values_are_log and not chart.value_axis.limits:
        low, high = axes.get_ylim()
        axes.set_ylim(low / (high / low) ** 0.08, high * (high / low) ** 0.08)
    reach = sorted({float(mark.at) for mark in (kin if chart.shares_other_axis else marks)})
    if (
        chart.form == "scatter" and options.scale != "linear"
    ):  # a narrow axis would make much of errors that hardly differ
        middle = math.sqrt(reach[0] * reach[-1])
        reach += [middle / 3, middle * 3]
    number_axis(axes, "x", reach, chart.across, chart.other_axis)
    for text, x, y, sides in zip(
        panel.corners, (0.02, 0.98), (0.99, 0.02), (("left", "top"), ("right", "bottom")), strict=True
    ):
        if text:
            axes.text(
                x, y, fit(text, span * 0.96), ha=sides[0], va=sides[1], color=GREY, transform=axes.transAxes
            )
    if chart.form == "scatter":
        _uncover(axes, marks, inks)
    elif len(reach) <= _MANY_SIZES and options.scale != "linear" and not options.limits:
        # The sizes that were run say more than round numbers do.
        margin = max(reach[-1] / reach[0], 1.01) ** 0.06
        low, high = reach[0] / margin, reach[-1] * margin
        positions = [span * math.log(size / low) / math.log(high / low) for size in reach]
        axes.set_xticks(reach, thinned(positions, [f"{size:.0f}" for size in reach]))
        axes.set_xlim(low, high)


def _roofline(axes: Axes, span: float, chart: Chart, panel: Panel, inks: dict[str, Ink]) -> None:
    marks = panel.marks
    points, levels = [mark for mark in marks if mark.row], [mark for mark in marks if mark.ink == CEILING]
    slope = next(mark for mark in marks if mark.ink == SLOPE)
    _lines(axes, points, [float(mark.at) for mark in points], inks, "x", joined=False)
    # Some of the slope and of each ceiling shows, wherever the points lie.
    kin = [mark for mark in chart.on_one_scale(marks) if mark.ink != SLOPE]
    reach = [float(mark.at) * step for mark in kin for step in ((1,) if mark.row else (1 / 4, 3))]
    number_axis(axes, "x", reach, chart.across, chart.other_axis)
    value_axis(axes, "y", chart, [*kin, replace(slope, value=slope.value * min(reach))])
    left, right = axes.get_xlim()
    sloping = [left, max(float(level.at) for level in levels)]
    axes.plot(sloping, [slope.value * x for x in sloping], color=inks[slope.series].colour, linewidth=1)
    for level in levels:
        ink, ridge = inks[level.series], float(level.at)
        axes.plot(
            [ridge, right], [level.value] * 2, color=ink.colour, linestyle=(0, ink.pattern), linewidth=0.8
        )
    _uncover(axes, points, inks)
