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
from matplotlib.markers import CARETRIGHT
from matplotlib.ticker import MaxNLocator

from matmark.report.charts import ROOF, SLOPE, Chart, Mark, Panel
from matmark.report.lettering import GAP, fit, fit_side_by_side, log_ticks, thinned, width
from matmark.report.rows import distinct
from matmark.report.style import GREY, PALE, Ink
from matmark.units import with_prefix

BAR_PITCH = 0.135
PLOT_HEIGHT = 1.35
NUMBERS_WIDTH = 0.52  # an axis of numbers with its name, at the left
_CATEGORY_PITCH = 0.19
_LONGEST_LABEL = 0.48  # of the panel's width


@dataclass(frozen=True)
class Plan:
    """The room that a panel needs, and how to fill its axes once they have a width."""

    left: float
    height: float
    paint: Callable[[Axes, float], None]


def plan_panel(chart: Chart, panel: Panel, inks: dict[str, Ink], room: float) -> Plan:
    """`inks` are by series."""
    if chart.form == "map":
        return Plan(NUMBERS_WIDTH + 0.15, 1.6, lambda axes, _: _error_map(axes, panel))
    if chart.form == "bars":
        labels = [fit(mark.series, _LONGEST_LABEL * room) for mark in panel.marks]
        left, height = max(map(width, labels)) + 2 * GAP, BAR_PITCH * len(labels) + GAP
        return Plan(left, height, lambda axes, span: _bars(axes, span, chart, panel.marks, labels, inks))
    if chart.form == "profile":
        labels = [fit(str(at), _LONGEST_LABEL * room) for at in distinct(mark.at for mark in panel.marks)]
        if fit_side_by_side(labels, room - NUMBERS_WIDTH - 0.2):
            return Plan(
                NUMBERS_WIDTH,
                PLOT_HEIGHT,
                lambda axes, _: _profile(axes, chart, panel.marks, labels, inks, "x"),
            )
        left, height = max(map(width, labels)) + 0.24, max(1.0, _CATEGORY_PITCH * len(labels))
        return Plan(left, height, lambda axes, _: _profile(axes, chart, panel.marks, labels, inks, "y"))
    paint = _roofline if chart.form == "roofline" else _curves
    return Plan(NUMBERS_WIDTH, PLOT_HEIGHT, lambda axes, span: paint(axes, span, chart, panel.marks, inks))


def _bounds(mark: Mark) -> tuple[float, float]:
    return mark.interval or (mark.value, mark.value)


def _bars(
    axes: Axes, span: float, chart: Chart, marks: list[Mark], labels: list[str], inks: dict[str, Ink]
) -> None:
    places = list(range(len(marks)))
    values = [mark.value for mark in marks]
    sns.barplot(x=values, y=places, orient="y", native_scale=True, errorbar=None, width=0.75, ax=axes)
    for bar, mark in zip(axes.patches, marks, strict=True):
        bar.set_facecolor(inks[mark.series].colour)
    # A wild interval ends in an arrowhead, so that it does not flatten every bar.
    ends = [min(_bounds(mark)[1], 1.5 * max(values)) for mark in marks]
    axes.hlines(places, [_bounds(mark)[0] for mark in marks], ends, colors="black", linewidths=0.7)

    if cut := [place for place in places if ends[place] < _bounds(marks[place])[1]]:
        axes.plot([ends[place] for place in cut], cut, "k", linestyle="none", marker=CARETRIGHT, markersize=3)
    if ceilings := {place: mark.ceiling for place, mark in enumerate(marks) if mark.ceiling}:
        axes.barh(list(ceilings), list(ceilings.values()), height=0.75, color=PALE, zorder=0.8)
    # No text crosses a ceiling or the line of parity.
    ends = [max(end, ceilings.get(place, 0), chart.parity or 0) for place, end in enumerate(ends)]
    texts = [fit(mark.text, 0.72 * span) for mark in marks]
    limit = max(end * span / (span - width(text) - GAP) for end, text in zip(ends, texts, strict=True))
    for place, end, text in zip(places, ends, texts, strict=True):
        axes.text(end + limit * 0.03 / span, place, text, va="center_baseline")
    if chart.parity:
        axes.axvline(chart.parity, color=GREY, linewidth=0.7, linestyle=(0, (3, 2)))

    is_rate = chart.unit.endswith("/s")
    power = min(5, max(0, int(math.log10(max(values)) // 3))) if is_rate else 0
    unit = with_prefix(1000.0**power, chart.unit).split()[-1]
    locator = MaxNLocator(max(2, int(span / 0.45)), steps=[1, 2, 5, 10], integer=chart.unit == "rows")
    ticks = [tick for tick in locator.tick_values(0, limit) if 0 <= tick <= limit]
    axes.set_xticks(ticks, [f"{tick / 1000**power:g}" for tick in ticks])
    axes.set_yticks(places, labels)
    axes.tick_params(axis="y", length=0, pad=3)
    name = fit(f"{chart.quantity} ({unit})", span + 0.25)
    axes.set(xlim=(0, limit), ylim=(len(marks) - 0.4, -0.6), xlabel=name, ylabel="")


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
    if joined:
        dashes = {key: (3, 1.5) if ink.is_dashed else "" for key, ink in ink_of.items()}
        sizes = {"linewidth": 1, "markersize": 4, "markeredgewidth": 0.3}
        sns.lineplot(frame, dashes=dashes, estimator=None, orient=orient, **sizes, **shared)
    else:
        sns.scatterplot(frame, s=30, linewidth=0.3, zorder=3, **shared)
    lows, highs = zip(*map(_bounds, marks), strict=True)
    whiskers = axes.vlines if orient == "x" else axes.hlines
    whiskers(places, lows, highs, colors=[inks[mark.series].colour for mark in marks], linewidths=0.7)


def _log_axis(axes: Axes, side: str, values: list[float], name: str, most: int) -> None:
    ticks, limits = log_ticks(min(values), max(values), most)
    axis = axes.xaxis if side == "x" else axes.yaxis
    axes.set(**{f"{side}scale": "log", f"{side}lim": limits, f"{side}label": name})
    axis.set_ticks(ticks, [with_prefix(tick, "").strip() for tick in ticks])
    axes.minorticks_off()
    axis.grid(True)


def _value_axis(axes: Axes, side: str, chart: Chart, marks: list[Mark]) -> None:
    values = [bound for mark in marks for bound in _bounds(mark)] + [chart.parity] * bool(chart.parity)
    name = f"{fit(chart.quantity, PLOT_HEIGHT - 0.35)} ({chart.unit})"
    _log_axis(axes, side, [value for value in values if value], name, 6 if side == "y" else 4)
    if chart.parity:
        axes.axhline(chart.parity, color=GREY, linewidth=0.7, linestyle=(0, (3, 2)))


def _profile(
    axes: Axes, chart: Chart, marks: list[Mark], labels: list[str], inks: dict[str, Ink], side: str
) -> None:
    categories = distinct(mark.at for mark in marks)
    _lines(axes, marks, [categories.index(mark.at) for mark in marks], inks, side, joined=side == "x")
    _value_axis(axes, "y" if side == "x" else "x", chart, marks)
    (axes.xaxis if side == "x" else axes.yaxis).set_ticks(range(len(labels)), labels)
    limits = (-0.5, len(labels) - 0.5)
    axes.set(**{f"{side}lim": limits if side == "x" else limits[::-1], f"{side}label": chart.across})
    axes.grid(True)


def _curves(axes: Axes, span: float, chart: Chart, marks: list[Mark], inks: dict[str, Ink]) -> None:
    places = [float(mark.at) for mark in marks]
    _lines(axes, marks, places, inks, "x", joined=chart.form == "lines")
    _value_axis(axes, "y", chart, marks)
    _log_axis(axes, "x", places, chart.across, max(2, int(span / 0.5)))
    if chart.form == "lines":  # the sizes that were run say more than round numbers do
        sizes = sorted(set(places))
        margin = max(sizes[-1] / sizes[0], 1.01) ** 0.06
        low, high = sizes[0] / margin, sizes[-1] * margin
        positions = [span * math.log(size / low) / math.log(high / low) for size in sizes]
        axes.set_xticks(sizes, thinned(positions, [f"{size:.0f}" for size in sizes]))
        axes.set_xlim(low, high)


def _roofline(axes: Axes, span: float, chart: Chart, marks: list[Mark], inks: dict[str, Ink]) -> None:
    points, roofs = [mark for mark in marks if mark.row], [mark for mark in marks if mark.ink == ROOF]
    slope = next(mark for mark in marks if mark.ink == SLOPE)
    places, ridges = ([float(mark.at) for mark in each] for each in (points, roofs))
    _lines(axes, points, places, inks, "x", joined=False)
    # Some of the slope and of each roof shows, wherever the points lie.
    reach = [*places, min(ridges) / 4, 3 * max(ridges)]
    _log_axis(axes, "x", reach, chart.across, max(2, int(span / 0.5)))
    _value_axis(axes, "y", chart, [*points, *roofs, replace(slope, value=slope.value * min(reach))])
    left, right = axes.get_xlim()
    sloping = [left, max(ridges)]
    axes.plot(sloping, [slope.value * x for x in sloping], color=inks[slope.series].colour, linewidth=1)
    for roof, ridge in zip(roofs, ridges, strict=True):
        ink = inks[roof.series]
        axes.plot(
            [ridge, right], [roof.value] * 2, color=ink.colour, linestyle=(0, ink.pattern), linewidth=0.8
        )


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
