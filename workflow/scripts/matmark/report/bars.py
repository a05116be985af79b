"""A panel of bars, each with its figure in words at its end. Lengths are in inches."""

import math
from dataclasses import dataclass

import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.markers import CARETLEFT, CARETRIGHT

from matmark.report.chart_units import shown_unit
from matmark.report.charts import Chart, Mark, reach_of
from matmark.report.lettering import GAP, fit, linear_ticks, number_text, thinned, width
from matmark.report.style import GREY, PALE

_THICKNESS = 0.75  # of the pitch
_LONGEST_TEXT = 0.78  # of the span
_LEAST_DECADES = math.log10(2)  # or a gain of 2% would fill the panel
_STEPS_BY_INCHES_A_DECADE = ((2, (1, 1.25, 1.5, 2, 3, 5, 8)), (0.6, (1, 2, 5)), (0.35, (1, 3)), (0, (1,)))


@dataclass(frozen=True)
class _Scale:
    """From values to places on the axis, where every bar begins at 0. A logarithmic one counts decades."""

    is_log: bool
    origin: float
    low: float
    high: float

    def place(self, value: float) -> float:
        value = min(max(value, self.low), self.high)
        return math.log10(value / self.origin) if self.is_log else value - self.origin

    def value(self, place: float) -> float:
        return self.origin * 10**place if self.is_log else self.origin + place


def _scale_of(chart: Chart, marks: list[Mark], factor: float) -> _Scale:
    """Ratios start at 1, so that half the speed is as long a bar as twice the speed."""
    values, is_log = [mark.value for mark in marks], chart.values_are_log
    low, high = reach_of(marks)
    high = max(high, *(mark.ceiling or 0 for mark in marks))
    if chart.form == "ratios":
        low, high = min(low, 1), max(high, 1)
    elif is_log:
        low = 10.0 ** math.floor(math.log10(low / 1.5))
    else:  # a linear scale has still less room for a wild interval
        low, high = 0, min(high, max(1.5 * max(values), *(mark.ceiling or 0 for mark in marks)))
    high = max(high, chart.parity or 0)
    if limits := chart.value_axis.limits:
        high = limits[1] * factor
        low = min(low, high / 2) if limits[0] == 0 and is_log else limits[0] * factor
    return _Scale(is_log, min(max(1, low), high) if chart.form == "ratios" else low, low, high)


def draw_bars(
    axes: Axes, span: float, chart: Chart, marks: list[Mark], labels: list[str], colours: list[str]
) -> None:
    kin = chart.on_one_scale(marks) if chart.form == "ratios" else marks
    factor, unit = shown_unit(chart, kin)
    scale = _scale_of(chart, kin, factor)
    _bars(axes, marks, scale, colours)
    if chart.parity and scale.low <= chart.parity <= scale.high:
        dashes = "solid" if chart.form == "ratios" else (0, (3, 2))
        axes.axvline(scale.place(chart.parity), color=GREY, linewidth=0.7, linestyle=dashes)

    def end(mark: Mark) -> float:
        """No text crosses a ceiling or the line of parity."""
        return scale.place(max(mark.extent[1], mark.ceiling or 0, chart.parity or 0))

    start, last = scale.place(scale.low), scale.place(scale.high)
    if chart.form == "ratios" and not chart.value_axis.limits:
        margin = max(0.04 * (last - start), (_LEAST_DECADES - (last - start)) / 2)
        start, last = start - margin, last + margin
    rooms = [span - width(fit(mark.text, _LONGEST_TEXT * span)) - GAP for mark in kin]
    limit = max(last, *(start + (end(x) - start) * span / room for x, room in zip(kin, rooms, strict=True)))
    for line, mark in enumerate(marks):
        at = end(mark) + (limit - start) * 0.03 / span
        axes.text(at, line, fit(mark.text, _LONGEST_TEXT * span), va="center_baseline")

    # Where the words begin is the end of a share's or a ratio's scale.
    last = last if chart.parity or chart.value_axis.limits else limit
    ticks = _ticks(scale, (start, last), span / (limit - start), factor, is_count=chart.unit == "rows")
    axes.set_xticks(list(ticks), list(ticks.values()))
    axes.set_yticks(range(len(labels)), labels)
    axes.tick_params(axis="y", length=0, pad=3)
    name = fit(chart.value_axis.label or f"{chart.quantity} ({unit})", span + 0.25)
    axes.set(xlim=(start, limit), ylim=(len(labels) - 0.4, -0.6), xlabel=name, ylabel="")
    axes.spines["left"].set_visible(chart.form != "ratios")


def _bars(axes: Axes, marks: list[Mark], scale: _Scale, colours: list[str]) -> None:
    lines, lengths = list(range(len(marks))), [scale.place(mark.value) for mark in marks]
    sns.barplot(x=lengths, y=lines, orient="y", native_scale=True, errorbar=None, width=_THICKNESS, ax=axes)
    for bar, mark, colour in zip(axes.patches, marks, colours, strict=True):
        bar.set_facecolor(colour)
        if mark.row and mark.row.is_reduced:
            bar.set(hatch="/////", edgecolor="white", linewidth=0)
    lows, highs = ([scale.place(mark.extent[side]) for mark in marks] for side in (0, 1))
    axes.hlines(lines, lows, highs, colors="black", linewidths=0.7)
    # Black on a dark bar would hide that half of the whisker.
    if dark := [line for line in lines if sum(to_rgb(colours[line])) < 1]:
        inner = [min(max(0, lows[line]), highs[line]) for line in dark]
        axes.hlines(dark, inner, [lengths[line] for line in dark], colors="white", linewidths=0.7)
    if cut := [line for line in lines if marks[line].extent[0] < scale.low]:
        axes.plot([lows[line] for line in cut], cut, "k", linestyle="none", marker=CARETLEFT, markersize=3)
    if cut := [line for line in lines if marks[line].extent[1] > scale.high]:
        axes.plot([highs[line] for line in cut], cut, "k", linestyle="none", marker=CARETRIGHT, markersize=3)
    if ceilings := {line: scale.place(mark.ceiling) for line, mark in enumerate(marks) if mark.ceiling}:
        axes.barh(list(ceilings), list(ceilings.values()), height=_THICKNESS, color=PALE, zorder=0.8)


def _ticks(
    scale: _Scale, reach: tuple[float, float], inches: float, factor: float, is_count: bool
) -> dict[float, str]:
    """Labels by their place. One step along the axis is `inches` long."""
    low, high = (scale.value(place) / factor for place in reach)
    if scale.is_log:
        steps = next(steps for least, steps in _STEPS_BY_INCHES_A_DECADE if inches > least)
        decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        grid = [step * 10.0**decade for decade in decades for step in steps]
    else:
        count = max(2, int((reach[1] - reach[0]) * inches / 0.35))
        grid = linear_ticks(low, high, count, are_whole=is_count)
    whole = _Scale(scale.is_log, scale.origin, -math.inf, math.inf)
    ticks = {whole.place(x * factor): number_text(x) for x in grid if low * 0.999 <= x <= high * 1.001}
    for side in (1, -1):  # outwards from the bars' origin, which keeps its label
        outwards = sorted(side * at for at in ticks if side * at >= 0)
        kept = thinned([at * inches for at in outwards], [ticks[side * at] for at in outwards])
        ticks |= {side * at: label for at, label in zip(outwards, kept, strict=True)}
    return ticks
