"""A panel of bars, each with its figure in words at its end. Lengths are in inches."""

import math

import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.markers import CARETRIGHT
from matplotlib.ticker import MaxNLocator

from matmark.report.charts import Chart, Mark
from matmark.report.lettering import GAP, fit, thinned, width
from matmark.report.style import GREY, PALE, Ink
from matmark.units import with_prefix

_THICKNESS = 0.75  # of the pitch
_LONGEST_TEXT = 0.78  # of the span
_LEAST_DECADES = math.log10(2)  # or a gain of 2% would fill the panel
_STEPS_BY_INCHES_A_DECADE = ((2, (1, 1.25, 1.5, 2, 3, 5, 8)), (0.6, (1, 2, 5)), (0.35, (1, 3)), (0, (1,)))


def plain_bars(
    axes: Axes, span: float, chart: Chart, marks: list[Mark], labels: list[str], inks: dict[str, Ink]
) -> None:
    values = [mark.value for mark in marks]
    # A wild interval ends in an arrowhead, so that it does not flatten every bar.
    ends = [min(mark.extent[1], 1.5 * max(values)) for mark in marks]
    _bars(axes, marks, values, [(mark.extent[0], end) for mark, end in zip(marks, ends, strict=True)], inks)
    if cut := [place for place, mark in enumerate(marks) if ends[place] < mark.extent[1]]:
        axes.plot([ends[place] for place in cut], cut, "k", linestyle="none", marker=CARETRIGHT, markersize=3)
    if ceilings := {place: mark.ceiling for place, mark in enumerate(marks) if mark.ceiling}:
        axes.barh(list(ceilings), list(ceilings.values()), height=_THICKNESS, color=PALE, zorder=0.8)
    if chart.parity:
        axes.axvline(chart.parity, color=GREY, linewidth=0.7, linestyle=(0, (3, 2)))
    # No text crosses a ceiling or the line of parity.
    ends = [max(end, ceilings.get(place, 0), chart.parity or 0) for place, end in enumerate(ends)]
    limit = _limit_for_texts(span, marks, 0, ends)
    _write_after(axes, span, marks, ends, limit)

    is_rate = chart.unit.endswith("/s")
    power = min(5, max(0, int(math.log10(max(values)) // 3))) if is_rate else 0
    unit = with_prefix(1000.0**power, chart.unit).split()[-1]
    locator = MaxNLocator(max(2, int(span / 0.35)), steps=[1, 2, 5, 10], integer=chart.unit == "rows")
    last = min(limit, max(ends)) if chart.parity else limit  # a share needs no scale under the words
    ticks = [tick for tick in locator.tick_values(0, limit) if 0 <= tick <= last]
    axes.set_xticks(ticks, [f"{tick / 1000**power:g}" for tick in ticks])
    _frame(axes, (0, limit), fit(f"{chart.quantity} ({unit})", span + 0.25), labels)


def ratio_bars(
    axes: Axes, span: float, chart: Chart, marks: list[Mark], labels: list[str], inks: dict[str, Ink]
) -> None:
    """From 1, in decades: half the speed is as long a bar as twice the speed."""
    whiskers = [(math.log10(mark.extent[0]), math.log10(mark.extent[1])) for mark in marks]
    _bars(axes, marks, [math.log10(mark.value) for mark in marks], whiskers, inks)
    axes.axvline(0, color=GREY, linewidth=0.7)
    kin = chart.on_one_scale(marks)
    ends = [max(0, math.log10(mark.extent[1])) for mark in kin]
    low, high = min(0, *(math.log10(mark.extent[0]) for mark in kin)), max(ends)
    margin = max(0.04 * (high - low), (_LEAST_DECADES - (high - low)) / 2)
    start = low - margin
    limit = max(high + margin, _limit_for_texts(span, kin, start, ends))
    _write_after(axes, span, marks, [max(0, end) for _, end in whiskers], limit - start)

    inches = span / (limit - start)
    steps = next(steps for least, steps in _STEPS_BY_INCHES_A_DECADE if inches > least)
    last = min(limit, high + 1 / len(steps))  # the words need no scale under them
    grid = [step * 10.0**decade for decade in range(math.floor(start), math.ceil(last)) for step in steps]
    ticks = {math.log10(tick): f"{tick:g}" for tick in grid if start <= math.log10(tick) <= last}
    # Outwards from 1, which keeps its label.
    for side in (1, -1):
        outwards = sorted(side * at for at in ticks if side * at >= 0)
        kept = thinned([at * inches for at in outwards], [ticks[side * at] for at in outwards])
        ticks |= {side * at: label for at, label in zip(outwards, kept, strict=True)}
    axes.set_xticks(list(ticks), list(ticks.values()))
    _frame(axes, (start, limit), fit(f"{chart.quantity} ({chart.unit})", span + 0.25), labels)
    axes.spines["left"].set_visible(False)


def _bars(
    axes: Axes,
    marks: list[Mark],
    lengths: list[float],
    whiskers: list[tuple[float, float]],
    inks: dict[str, Ink],
) -> None:
    places = list(range(len(marks)))
    colours = [inks[mark.series].colour for mark in marks]
    sns.barplot(x=lengths, y=places, orient="y", native_scale=True, errorbar=None, width=_THICKNESS, ax=axes)
    for bar, mark, colour in zip(axes.patches, marks, colours, strict=True):
        bar.set_facecolor(colour)
        if mark.row and mark.row.is_reduced:
            bar.set(hatch="/////", edgecolor="white", linewidth=0)
    lows, highs = zip(*whiskers, strict=True)
    axes.hlines(places, lows, highs, colors="black", linewidths=0.7)
    # Black on a dark bar would hide that half of the whisker.
    if dark := [place for place in places if sum(to_rgb(colours[place])) < 1]:
        inner = [min(max(0, lows[place]), highs[place]) for place in dark]
        axes.hlines(dark, inner, [lengths[place] for place in dark], colors="white", linewidths=0.7)


def _limit_for_texts(span: float, marks: list[Mark], start: float, ends: list[float]) -> float:
    rooms = [span - width(fit(mark.text, _LONGEST_TEXT * span)) - GAP for mark in marks]
    return start + max((end - start) * span / room for end, room in zip(ends, rooms, strict=True))


def _write_after(axes: Axes, span: float, marks: list[Mark], ends: list[float], extent: float) -> None:
    for place, (mark, end) in enumerate(zip(marks, ends, strict=True)):
        axes.text(
            end + extent * 0.03 / span, place, fit(mark.text, _LONGEST_TEXT * span), va="center_baseline"
        )


def _frame(axes: Axes, limits: tuple[float, float], name: str, labels: list[str]) -> None:
    axes.set_yticks(range(len(labels)), labels)
    axes.tick_params(axis="y", length=0, pad=3)
    axes.set(xlim=limits, ylim=(len(labels) - 0.4, -0.6), xlabel=name, ylabel="")
