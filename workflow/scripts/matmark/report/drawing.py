"""Laying a chart out on a sheet of a given width, and saving it. Lengths are in inches.

The sheet grows downwards to hold what it must, so nothing is squeezed and no layout engine has to search.
"""

import gc
import io
import itertools
import logging
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import matplotlib.style
from matplotlib.figure import Figure as Sheet
from matplotlib.lines import Line2D

from matmark.report.charts import CEILING, Chart
from matmark.report.fonts import FAMILIES, load_fonts
from matmark.report.lettering import GAP, LINE, fit, width, wrap
from matmark.report.panels import lay_out_panel
from matmark.report.style import CEILING_INKS, HOLLOW, RC, Ink, ink_of
from matmark.results.grouping import distinct, group_by, series_order

_EDGE = 0.03
_RIGHT = 0.2  # for half of the last tick's label
_BELOW_AXES = 0.4
_KEY_WIDTH = 0.26
_LEAST_PANEL_WIDTH = 3.2
_FURTHER_MARKERS = "osD^vPXph<>*d"


@contextmanager
def drawing_style() -> Iterator[None]:
    """Ours alone, whatever the user's matplotlibrc says."""
    logging.getLogger("fontTools").setLevel(logging.ERROR)
    load_fonts()
    with matplotlib.style.context(["default", RC, {"font.family": FAMILIES}]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the page and the CSV still have the name
        gc.freeze()  # embedding a font sets off many collections, and each would walk all that is imported
        try:
            yield
        finally:
            gc.unfreeze()


def draw(chart: Chart, palette: dict[str, Ink], sheet_width: float) -> Sheet:
    has_key = not chart.has_bars and chart.form not in ("grid", "map")
    inks = _inks_by_series(chart, palette) if has_key else palette
    columns = max(1, min(len(chart.panels), int(sheet_width / _LEAST_PANEL_WIDTH)))
    room = sheet_width / columns
    layouts = [lay_out_panel(chart, panel, inks, room) for panel in chart.panels]
    titles = [wrap(panel.title, room - 2 * _EDGE, "bold") for panel in chart.panels]
    left = max(layout.left for layout in layouts)

    keys = inks if has_key else {}
    key_width = min(sheet_width / 2, _KEY_WIDTH + max(map(width, keys), default=0) + 2 * GAP) - _EDGE
    key_columns = max(1, int((sheet_width - _EDGE) / key_width))
    key_rows = math.ceil(len(keys) / key_columns)

    tops, title_heights = [_EDGE + (key_rows * LINE + GAP if keys else 0)], []
    for start in range(0, len(layouts), columns):
        title_heights.append(LINE * max(map(len, titles[start : start + columns])) + 1.5 * GAP)
        tallest = max(layout.height for layout in layouts[start : start + columns])
        tops.append(tops[-1] + title_heights[-1] + tallest + _BELOW_AXES)
    height = tops[-1] - GAP
    sheet = Sheet(figsize=(sheet_width, height))

    def write(x: float, y: float, text: str, weight: str = "normal") -> None:
        sheet.text(x / sheet_width, 1 - (y + 0.75 * LINE) / height, text, weight=weight)

    for index, (name, ink) in enumerate(keys.items()):
        x, y = _EDGE + index // key_rows * key_width, _EDGE + index % key_rows * LINE
        xs = [(x + step * (_KEY_WIDTH - GAP)) / sheet_width for step in (0, 0.5, 1)]
        sheet.add_artist(
            _key(xs, 1 - (y + LINE / 2) / height, ink, any(layout.has_lines for layout in layouts))
        )
        write(x + _KEY_WIDTH, y, fit(name, key_width - _KEY_WIDTH - GAP))
    for index, (layout, title) in enumerate(zip(layouts, titles, strict=True)):
        row, x = index // columns, index % columns * room
        for number, line in enumerate(title):
            write(x + _EDGE, tops[row] + number * LINE, line, "bold")
        bottom, span = tops[row] + title_heights[row] + layout.height, room - left - _RIGHT
        box = ((x + left) / sheet_width, 1 - bottom / height, span / sheet_width, layout.height / height)
        axes = sheet.add_axes(box)
        axes.set(
            xticks=[], yticks=[]
        )  # seaborn would have the usual ticks made, only for ours to replace them
        layout.paint(axes, span)
        for axis in (axes.xaxis, axes.yaxis):  # seaborn hides the name of an axis that has no ticks yet
            axis.label.set_visible(True)
    return sheet


def _key(xs: list[float], y: float, ink: Ink, has_line: bool) -> Line2D:
    key = Line2D(xs, [y] * 3, color=ink.colour, marker=ink.marker, markersize=4, markevery=[1], linewidth=1)
    key.set_linestyle("none" if not has_line else (0, (3, 1.5)) if ink.is_dashed else "solid")
    if not ink.marker:
        key.set_linestyle((0, ink.pattern))
    key.set(**(HOLLOW if ink.is_hollow else {"markeredgewidth": 0}))
    return key


def _inks_by_series(chart: Chart, palette: dict[str, Ink]) -> dict[str, Ink]:
    """The series of one variant share its colour, and differ by their markers."""
    marks = [mark for panel in chart.panels for mark in panel.marks]
    inks = {mark.series: ink_of(mark, palette) for mark in marks if mark.ink}
    inks |= zip(distinct(mark.series for mark in marks if mark.ink == CEILING), itertools.cycle(CEILING_INKS))
    named = {mark.series: mark.row for mark in marks if mark.row and not mark.ink}
    in_order = sorted(named, key=lambda series: series_order(replace(named[series], params="{}")))
    for variant, same in group_by(in_order, lambda series: named[series].variant).items():
        ink = palette[variant]
        markers = ink.marker + _FURTHER_MARKERS.replace(ink.marker, "")
        for index, series in enumerate(same):
            inks[series] = replace(
                ink, marker=markers[index % len(markers)], is_hollow=not named[series].is_contender
            )
    return inks


def encode(sheet: Sheet, file_format: str, description: str = "") -> bytes:
    """Without a date, so that the same figure is the same bytes."""
    metadata = {
        "svg": {"Date": None, "Creator": None, "Description": description or None},
        "pdf": {"CreationDate": None, "Creator": "matmark"},
    }
    buffer = io.BytesIO()
    sheet.savefig(buffer, format=file_format, dpi=200, metadata=metadata[file_format])
    return buffer.getvalue()
