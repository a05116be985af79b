"""Axes of numbers: their scale, limits, ticks and name."""

import math

from matplotlib.axes import Axes

from matmark.report.chart_units import shown_unit
from matmark.report.charts import AxisOptions, Chart, Mark, reach_of
from matmark.report.lettering import fit, linear_ticks, log_ticks, number_text
from matmark.report.style import GREY


def length_in(axes: Axes, side: str) -> float:
    return float((axes.bbox.width if side == "x" else axes.bbox.height) / axes.figure.dpi)


def number_axis(
    axes: Axes, side: str, values: list[float], name: str, options: AxisOptions, factor: float = 1
) -> None:
    """Logarithmic unless the options say otherwise. Its ticks show the values over `factor`."""
    room, is_log = length_in(axes, side), options.scale != "linear"
    most = max(2, int(room / (0.5 if side == "x" else 0.22)))
    low, high = options.limits or (min(values) / factor * is_log, max(values) / factor)
    if is_log:
        low = low or min(log_ticks(min(values) / factor, max(values) / factor, most)[1][0], high / 2)
        ticks, limits = log_ticks(low, high, most)
    else:
        ticks = linear_ticks(low, high, most, are_whole=high >= most)
        limits = (low, high + 0.04 * (high - low))
    low, high = (low, high) if options.limits else limits
    ticks = [tick for tick in ticks if low * 0.999 <= tick <= high * 1.001] or [low, high]
    axes.set(**{f"{side}scale": "log" if is_log else "linear"})
    axis = axes.xaxis if side == "x" else axes.yaxis
    axis.set_ticks([tick * factor for tick in ticks], list(map(number_text, ticks)))
    axes.set(
        **{
            f"{side}lim": (low * factor, high * factor),
            f"{side}label": fit(options.label or name, room + 0.3),
        }
    )
    axes.minorticks_off()
    axis.grid(True)


def value_axis(axes: Axes, side: str, chart: Chart, marks: list[Mark]) -> None:
    factor, unit = shown_unit(chart, marks)
    drawable = [mark for mark in marks if 0 < mark.value < math.inf]
    values = [end for end in (*reach_of(drawable), chart.parity) if end]
    number_axis(axes, side, values, f"{chart.quantity} ({unit})", chart.value_axis, factor)
    if chart.parity:
        rule = axes.axhline if side == "y" else axes.axvline
        rule(chart.parity, color=GREY, linewidth=0.7, linestyle=(0, (3, 2)))
