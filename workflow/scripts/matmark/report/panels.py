"""Drawing one panel with seaborn. Lengths are in inches."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from matmark.report.bars import plain_bars, ratio_bars
from matmark.report.charts import CEILING, SLOPE, Chart, Mark, Panel
from matmark.report.lettering import GAP, fit, log_ticks, thinned, width
from matmark.report.style import GREY, HOLLOW, Ink
from matmark.results.grouping import distinct
from matmark.units import with_prefix

BAR_PITCH = 0.135
PLOT_HEIGHT = 1.35
NUMBERS_WIDTH = 0.52  # an axis of numbers with its name, at the left
_CATEGORY_PITCH = 0.19
_LONGEST_LABEL = 0.48  # of the panel's width
_POINT_PT = 5.7
_MANY_SIZES = 14  # from here on, a tick and a full marker for each would run together


@dataclass(frozen=True)
class PanelLayout:
    """The room that a panel needs, and how to fill its axes once they have a width."""

    left: float
    height: float
    paint: Callable[[Axes, float], None]
    has_lines: bool = False


def lay_out_panel(chart: Chart, panel: Panel, inks: dict[str, Ink], room: float) -> PanelLayout:
    """`inks` are by series."""
    marks = panel.marks
    if chart.form == "map":
        return PanelLayout(NUMBERS_WIDTH + 0.15, 1.6, lambda axes, _: _error_map(axes, panel))
    if chart.form in ("bars", "ratios"):
        labels = [fit(mark.series, _LONGEST_LABEL * room) for mark in marks]
        left, height = max(map(width, labels)) + 2 * GAP, BAR_PITCH * len(labels) + GAP
        bars = ratio_bars if chart.form == "ratios" else plain_bars
        return PanelLayout(left, height, lambda axes, span: bars(axes, span, chart, marks, labels, inks))
    if chart.form == "profile":
        labels = [fit(str(at), _LONGEST_LABEL * room) for at in distinct(mark.at for mark in marks)]
        if (max(map(width, labels)) + GAP) * len(labels) <= room - NUMBERS_WIDTH - 0.2:
            left, height, side = NUMBERS_WIDTH, PLOT_HEIGHT, "x"
        else:
            left, height, side = max(map(width, labels)) + 0.24, max(1.0, _CATEGORY_PITCH * len(labels)), "y"
        return PanelLayout(
            left, height, lambda axes, _: _profile(axes, chart, marks, labels, inks, side), side == "x"
        )
    paint = _roofline if chart.form == "roofline" else _curves
    return PanelLayout(
        NUMBERS_WIDTH,
        PLOT_HEIGHT,
        lambda axes, span: paint(axes, span, chart, marks, inks),
        chart.form == "lines",
    )


def _lines(
    axes: Axes, marks: list[Mark], places: list[float], inks: dict[str, Ink], orient: str, joined: bool
) -> None:
    """`orient` names the axis that the places are on."""
    series = distinct(mark.series for mark in marks)
    numbers = [f"s{series.index(mark.series)}" for mark in marks]
    values = [mark.value for mark in marks]
    frame = pd.DataFrame({"place": places, "value": values, "series": numbers})
    ink_of = {f"s{number}": inks[name] for number, name in enumerate(series)}
    shared: dict[str, Any] = {
        **({"x": "place", "y": "value"} if orient == "x" else {"x": "value", "y": "place"}),
        "hue": "series",
        "style": "series",
        "legend": False,
        "ax": axes,
        "palette": {key: ink.colour for key, ink in ink_of.items()},
        "markers": {key: ink.marker for key, ink in ink_of.items()},
    }
    own = [inks[mark.series] for mark in marks]
    if joined:
        dashes = {key: (3, 1.5) if ink.is_dashed else "" for key, ink in ink_of.items()}
        sizes = {"linewidth": 1, "markersize": 4, "markeredgewidth": 0.3}
        sns.lineplot(frame, dashes=dashes, estimator=None, orient=orient, **sizes, **shared)
        for line, ink in zip(axes.lines, ink_of.values(), strict=True):
            if ink.is_hollow:
                line.set(markeredgecolor=ink.colour, **HOLLOW)
            if np.size(line.get_xdata()) > _MANY_SIZES:
                line.set_markersize(line.get_markersize() / 2)
    else:
        sns.scatterplot(frame, zorder=3, **shared)
        axes.collections[0].set(
            sizes=[_POINT_PT**2 * (1.2 if ink.is_hollow else 1) for ink in own],
            facecolor=["none" if ink.is_hollow else ink.colour for ink in own],
            edgecolor=[ink.colour if ink.is_hollow else "white" for ink in own],
            linewidth=[0.7 if ink.is_hollow else 0.3 for ink in own],
        )
    lows, highs = zip(*(mark.extent for mark in marks), strict=True)
    whiskers = axes.vlines if orient == "x" else axes.hlines
    whiskers(places, lows, highs, colors=[ink.colour for ink in own], linewidths=0.7)


def _uncover(axes: Axes, marks: list[Mark], inks: dict[str, Ink]) -> None:
    """Enlarges a point that another variant's would hide. The axes have their final limits."""
    points = axes.collections[0]
    at_pt = axes.transData.transform(points.get_offsets()) * 72 / axes.figure.dpi
    sizes = np.array(points.get_sizes())  # type: ignore[attr-defined]
    for index, mark in enumerate(marks):
        near = np.flatnonzero(np.hypot(*(at_pt[index + 1 :] - at_pt[index]).T) < _POINT_PT / 3) + index + 1
        covering = {marks[each].series for each in near if not inks[marks[each].series].is_hollow}
        if not inks[mark.series].is_hollow:
            sizes[index] *= 1 + 1.2 * min(2, len(covering - {mark.series}))
    points.set(sizes=sizes)


def _log_axis(axes: Axes, side: str, values: list[float], name: str, most: int) -> None:
    ticks, limits = log_ticks(min(values), max(values), most)
    axis = axes.xaxis if side == "x" else axes.yaxis
    axes.set(**{f"{side}scale": "log", f"{side}lim": limits, f"{side}label": name})
    axis.set_ticks(ticks, [with_prefix(tick, "").strip() for tick in ticks])
    axes.minorticks_off()
    axis.grid(True)


def _value_axis(axes: Axes, side: str, chart: Chart, marks: list[Mark]) -> None:
    values = [end for mark in marks for end in mark.extent] + [chart.parity] * bool(chart.parity)
    name = f"{fit(chart.quantity, PLOT_HEIGHT - 0.35)} ({chart.unit})"
    _log_axis(axes, side, [value for value in values if value], name, 6 if side == "y" else 4)
    if chart.parity:
        axes.axhline(chart.parity, color=GREY, linewidth=0.7, linestyle=(0, (3, 2)))


def _profile(
    axes: Axes, chart: Chart, marks: list[Mark], labels: list[str], inks: dict[str, Ink], side: str
) -> None:
    categories = distinct(mark.at for mark in marks)
    _lines(axes, marks, [categories.index(mark.at) for mark in marks], inks, side, joined=side == "x")
    _value_axis(axes, "y" if side == "x" else "x", chart, chart.on_one_scale(marks))
    (axes.xaxis if side == "x" else axes.yaxis).set_ticks(range(len(labels)), labels)
    limits = (-0.5, len(labels) - 0.5)
    axes.set(**{f"{side}lim": limits if side == "x" else limits[::-1], f"{side}label": chart.across})
    axes.grid(True)
    if side == "y":
        _uncover(axes, marks, inks)


def _curves(axes: Axes, span: float, chart: Chart, marks: list[Mark], inks: dict[str, Ink]) -> None:
    places, kin = [float(mark.at) for mark in marks], chart.on_one_scale(marks)
    _lines(axes, marks, places, inks, "x", joined=chart.form == "lines")
    _value_axis(axes, "y", chart, kin)
    reach = sorted({float(mark.at) for mark in kin})
    if chart.form == "scatter":  # a narrow axis would make much of errors that hardly differ
        middle = math.sqrt(reach[0] * reach[-1])
        reach += [middle / 3, middle * 3]
    _log_axis(axes, "x", reach, chart.across, max(2, int(span / 0.5)))
    if chart.form == "scatter":
        _uncover(axes, marks, inks)
    elif len(reach) <= _MANY_SIZES:  # the sizes that were run say more than round numbers do
        margin = max(reach[-1] / reach[0], 1.01) ** 0.06
        low, high = reach[0] / margin, reach[-1] * margin
        positions = [span * math.log(size / low) / math.log(high / low) for size in reach]
        axes.set_xticks(reach, thinned(positions, [f"{size:.0f}" for size in reach]))
        axes.set_xlim(low, high)


def _roofline(axes: Axes, span: float, chart: Chart, marks: list[Mark], inks: dict[str, Ink]) -> None:
    points, levels = [mark for mark in marks if mark.row], [mark for mark in marks if mark.ink == CEILING]
    slope = next(mark for mark in marks if mark.ink == SLOPE)
    _lines(axes, points, [float(mark.at) for mark in points], inks, "x", joined=False)
    # Some of the slope and of each ceiling shows, wherever the points lie.
    kin = [mark for mark in chart.on_one_scale(marks) if mark.ink != SLOPE]
    reach = [float(mark.at) * step for mark in kin for step in ((1,) if mark.row else (1 / 4, 3))]
    _log_axis(axes, "x", reach, chart.across, max(2, int(span / 0.5)))
    _value_axis(axes, "y", chart, [*kin, replace(slope, value=slope.value * min(reach))])
    left, right = axes.get_xlim()
    sloping = [left, max(float(level.at) for level in levels)]
    axes.plot(sloping, [slope.value * x for x in sloping], color=inks[slope.series].colour, linewidth=1)
    for level in levels:
        ink, ridge = inks[level.series], float(level.at)
        axes.plot(
            [ridge, right], [level.value] * 2, color=ink.colour, linestyle=(0, ink.pattern), linewidth=0.8
        )
    _uncover(axes, points, inks)


def _error_map(axes: Axes, panel: Panel) -> None:
    assert panel.error_map
    shares = np.array(panel.error_map.shares)
    # A single wrong element must show, so the scale starts well away from white.
    reds = LinearSegmentedColormap.from_list("wrong", ["#EE8866", "#661100"])
    plain = {"xticklabels": False, "yticklabels": False, "cbar": False, "rasterized": True}
    sns.heatmap(shares, mask=shares == 0, vmin=0, vmax=1, cmap=reds, ax=axes, **plain)
    for axis, cells, count in (
        (axes.yaxis, shares.shape[0], panel.error_map.rows),
        (axes.xaxis, shares.shape[1], panel.error_map.columns),
    ):
        ends = {0.5: "0", cells - 0.5: str(count - 1)}
        axis.set_ticks(list(ends), list(ends.values()))
    # The frame stands off, so that it hides no wrong edge.
    rows, columns = shares.shape
    axes.set(xlim=(-0.015 * columns, 1.015 * columns), ylim=(1.025 * rows, -0.025 * rows))
    axes.set(xlabel="Column of the output", ylabel="Row of the output")
    axes.spines[:].set_visible(True)
