"""Panels of coloured cells: a value over two axes, and where an output is wrong. Lengths are in inches."""

import numpy as np
import seaborn as sns
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, LinearSegmentedColormap, ListedColormap, LogNorm, Normalize

from matmark.report.chart_units import shown_unit
from matmark.report.charts import Chart, Mark, Panel
from matmark.report.lettering import GAP, LINE, fit, linear_ticks, log_ticks, number_text, thinned, width
from matmark.report.number_axes import length_in
from matmark.report.style import FONT_PT
from matmark.results.ratios import digits

_KEY_ROOM = 0.45  # for the colour bar, its numbers and its name
_KEY_WIDTH = 0.07
_LEAST_REACH = 1.25  # of the colours from parity, or a gain of 2% would be deep blue
_EITHER_SIDE = "#555555"  # beyond a limit that has parity behind it, a cell may be a win or a loss
_POINTED_ENDS = {(False, False): "neither", (True, False): "min", (False, True): "max", (True, True): "both"}


def draw_grid(axes: Axes, chart: Chart, marks: list[Mark]) -> None:
    kin = chart.on_one_scale(marks)
    factor, unit = shown_unit(chart, kin)
    xs, ys = sorted({float(mark.at) for mark in marks}), sorted({mark.at_height or 0 for mark in marks})
    cells = np.full((len(ys), len(xs)), np.nan)
    for mark in marks:
        cells[ys.index(mark.at_height or 0), xs.index(float(mark.at))] = mark.value / factor
    low, high = _colour_limits(chart, [mark.value / factor for mark in kin])

    box, inch = axes.get_position(), 1 / axes.figure.bbox.width * axes.figure.dpi
    axes.set_position((box.x0, box.y0, box.width - _KEY_ROOM * inch, box.height))
    key = axes.figure.add_axes((box.x1 - (_KEY_ROOM - GAP) * inch, box.y0, _KEY_WIDTH * inch, box.height))
    cell_width, cell_height = length_in(axes, "x") / len(xs), length_in(axes, "y") / len(ys)
    texts = np.array([["" if np.isnan(value) else digits(value) for value in line] for line in cells])
    has_room = cell_height >= LINE and max(map(width, texts.flat)) * (1 - 1 / FONT_PT) + GAP / 2 <= cell_width
    norm = (LogNorm if chart.values_are_log else Normalize)(low, high)
    sns.heatmap(
        cells,
        norm=norm,
        cmap=_white_at(float(norm(chart.parity))) if chart.parity else "viridis",
        annot=texts if has_room else False,
        fmt="",
        annot_kws={"size": FONT_PT - 1},
        xticklabels=False,
        yticklabels=False,
        ax=axes,
        cbar_ax=key,
        cbar_kws={"extend": _POINTED_ENDS[np.nanmin(cells) < low / 1.001, np.nanmax(cells) > high * 1.001]},
    )
    axes.invert_yaxis()
    axes.set_facecolor("#DDDDDD")  # a case that was not run must not look like a tie
    labels = thinned([cell_width * at for at in range(len(xs))], [f"{x:.0f}" for x in xs])
    axes.set_xticks([at + 0.5 for at, label in enumerate(labels) if label], list(filter(None, labels)))
    step = int(LINE / cell_height) + 1
    axes.set_yticks(np.arange(len(ys))[::step] + 0.5, [f"{y:.0f}" for y in ys[::step]])
    axes.set(xlabel=chart.other_axis.label or chart.across, ylabel=chart.upright)
    steps = log_ticks(low, high, 6)[0] if chart.values_are_log else linear_ticks(low, high, 6)
    ticks = [tick for tick in steps if low <= tick <= high]
    key.set_yticks(ticks, list(map(number_text, ticks)))
    key.minorticks_off()
    key.set_ylabel(fit(chart.value_axis.label or f"{chart.quantity} ({unit})", length_in(axes, "y") + 0.3))


def _white_at(parity: float) -> Colormap:
    """Red below and blue above, wherever the limits put parity. It is a share of the way between them."""
    beyond = (np.linspace(0, 1, 256) - parity) / max(parity, 1 - parity)
    colours = ListedColormap(colormaps["RdBu"]((1 + beyond) / 2))
    return colours.with_extremes(
        under=_EITHER_SIDE if parity < 0 else None, over=_EITHER_SIDE if parity > 1 else None
    )


def _colour_limits(chart: Chart, values: list[float]) -> tuple[float, float]:
    """Parity is white, and a loss as deep as the same win."""
    if chart.value_axis.limits:
        low, high = chart.value_axis.limits
        return (low or min(*values, high / 2) if chart.values_are_log else low), high
    if not chart.parity:
        return min(values) / 1.01, max(values) * 1.01
    reaches = [max(value, 1 / value) for value in values]
    # A few outliers would leave all other cells nearly white.
    reach = max(_LEAST_REACH, min(max(reaches), float(np.quantile(reaches, 0.9, method="lower")) ** 2))
    return (1 / reach if chart.values_are_log else max(0, 2 - reach)), reach


def draw_error_map(axes: Axes, panel: Panel) -> None:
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
