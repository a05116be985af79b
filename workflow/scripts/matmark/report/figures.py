"""Choosing a run's figures, from the structure of its data and from the config's requests."""

import difflib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from matmark.report.chart_units import in_unit
from matmark.report.charts import Chart, Panel, reach_of
from matmark.report.kinds import KINDS
from matmark.report.selection import FigureRequest, Selection
from matmark.report.wording import FileNames, describe
from matmark.results.grouping import group_by, groups
from matmark.results.row import Row
from matmark.results.run import Run
from matmark.text import listing

_PANELS_PER_FIGURE = 4  # more would not fit a page; the rest go on in a further figure
_LINES_PER_FIGURE = 60  # bars or shapes, one under another


@dataclass(frozen=True)
class Figure:
    name: str
    request: FigureRequest
    chart: Chart
    caption: str


def chart_for(run: Run, request: FigureRequest) -> Chart | None:
    chart = KINDS[request.kind](Selection(run, request))
    other_axis = replace(request.other_axis, scale=request.other_axis.scale or chart.other_axis.scale)
    options: dict[str, Any] = {
        "value_axis": request.value_axis,
        "other_axis": other_axis,
        "height_in": request.height,
    }
    panels = [panel for panel in chart.panels if panel.marks]
    return replace(chart, panels=panels, **options) if panels else None


def choose_figures(run: Run, requests: list[FigureRequest]) -> tuple[list[Figure], list[str]]:
    """The figures, and a sentence for each request that the data cannot meet.

    A request with a name adds a figure. One without takes the place of the usual figure of its kind.
    """
    replaced = {(each.kind, each.experiments) for each in requests if not each.name}
    usual = [each for each in _usual_requests(run) if (each.kind, each.experiments) not in replaced]
    names = FileNames(*(each.name.lower() for each in requests))
    figures: list[Figure] = []
    unmet = list(_misspelt_labels(run, requests))
    for index, request in enumerate([*requests, *usual]):
        if chart := chart_for(run, request):
            converted = in_unit(chart, request.unit) if request.unit else chart
            if converted is None:
                unmet.append(
                    f"figures[{index}].unit is ignored: this {request.kind} figure cannot be in {request.unit}."
                )
            if index < len(requests) and (absent := _absent_experiments(request, chart)):
                unmet.append(
                    f"figures[{index}] leaves out {listing(absent)}: no timed rows fit this {request.kind} figure."
                )
            figures += _paginate(run, request, converted or chart, names)
        elif index < len(requests):
            unmet.append(
                f"figures[{index}] is not drawn: the run has no timed rows for this {request.kind} figure."
            )
    return figures, unmet


def _absent_experiments(request: FigureRequest, chart: Chart) -> list[str]:
    shown = {row.experiment for row in chart.rows}
    return [name for name in request.experiments if name not in shown] if shown else []


def _misspelt_labels(run: Run, requests: list[FigureRequest]) -> Iterator[str]:
    """A label for a variant or a device that only other machines have is no mistake, so this takes near misses."""
    names = {name for row in run.rows for name in (row.variant, row.place, row.experiment, row.values)}
    for index, request in enumerate(requests):
        for key in (key for key in request.labels if key not in names):
            for close in difflib.get_close_matches(key, names - request.labels.keys(), n=1, cutoff=0.8):
                yield f"figures[{index}].labels: '{key}' is not in this run. Did you mean '{close}'?"


def _usual_requests(run: Run) -> Iterator[FigureRequest]:
    is_one_panel = len({row.hardware_key for row in run.timed}) == 1  # which then fits a phone
    yield FigureRequest("overview", width=4.5 if is_one_panel else "page")
    yield FigureRequest("ratios", width=4.5)  # its bars stand between two long texts
    # Experiments that differ in nothing but their values are a study of the kind of data.
    for alike in groups(
        run.experiments.values(), lambda rows: frozenset((x.op, x.dtypes, x.shape_text) for x in rows)
    ):
        if len({(rows[0].values, rows[0].values == "files" and rows[0].experiment) for rows in alike}) > 1:
            names = [rows[0].experiment for rows in alike]
            yield from (FigureRequest(kind, names) for kind in ("data_speed", "data_error"))
    for experiment, rows in run.experiments.items():
        for kind in [*_usual_kinds([row for row in rows if row.is_ok]), "error_maps"]:
            yield FigureRequest(kind, experiment)


def _usual_kinds(timed: list[Row]) -> list[str]:
    """Those that might say something. One that finds no fitting rows drops out by itself."""
    if not timed:
        return ["outcomes"]
    shape_count = len({row.shape_text for row in timed})
    kinds = ["shape_ratios", "heatmap"] * (shape_count > 2)
    copying = {row.device_key for row in timed if row.role == "limit"}
    kinds += ["copy_share"] * bool(copying) + ["ladder"] * any(row.device_key not in copying for row in timed)
    only_sides_differ = all(row.is_square and row.batch == timed[0].batch for row in timed)
    kinds += ["scaling", *["shapes"] * (not only_sides_differ), "layouts", "sweep", "joules"]
    studies_one_thing = len({row.layout for row in timed}) > 1 or any("=" in row.series for row in timed)
    if studies_one_thing and shape_count == 1:
        return kinds
    return [*kinds, "apis", "error", "roofline", "gpu_cpu"]


def _paginate(run: Run, request: FigureRequest, chart: Chart, names: FileNames) -> Iterator[Figure]:
    stem = request.name or names.claim("-".join([*request.experiments[:1], request.kind]))
    for page, panels in enumerate(_pages(chart)):
        part = replace(chart, panels=panels, title=chart.title + (", continued" if page else ""))
        name = names.claim(f"{stem}-{page + 1}") if page else stem
        yield Figure(name, request, part, _caption(part, part.rows or Selection(run, request).rows))


def _pages(chart: Chart) -> list[list[Panel]]:
    def lines(panel: Panel) -> int:
        if chart.form == "profile":
            return len({mark.at for mark in panel.marks})
        return len(panel.marks) if chart.has_bars else 0

    pages = [chart.panels[:1]]
    for panel in chart.panels[1:]:
        if len(pages[-1]) == _PANELS_PER_FIGURE or sum(map(lines, [*pages[-1], panel])) > _LINES_PER_FIGURE:
            pages.append([])
        pages[-1].append(panel)
    return pages


def _caption(chart: Chart, rows: list[Row]) -> str:
    """Names the device, and for one experiment its shapes, dtype and values."""
    named = [*rows, *(row for panel in chart.panels for row in panel.beside)]
    devices = listing((row.device_name + " (software driver)" * row.is_software for row in named), 8)
    is_one = len(groups(rows, lambda row: row.experiment)) == 1
    subject = f"{rows[0].experiment}: {describe(rows)}; on" if is_one else "On"
    return " ".join(filter(None, [f"{subject} {devices}.", chart.caption, *_cautions(chart)]))


def _cautions(chart: Chart) -> Iterator[str]:
    """What a reader would otherwise take wrongly from the picture."""
    if chart.form == "map":
        return
    has_bars, is_ratio = chart.has_bars, chart.parity == 1
    other_is_log = chart.form in ("lines", "scatter", "roofline") and chart.other_axis.scale != "linear"
    if chart.values_are_log and other_is_log:
        yield "Both scales are logarithmic."
    elif chart.values_are_log or other_is_log:
        yield f"The {'horizontal' if other_is_log else chart.quantity.lower()} scale is logarithmic."
    if chart.value_axis.limits or chart.other_axis.limits:
        yield "What lies beyond the limits that were set is cut off."
    if chart.form == "grid":
        return
    if not has_bars and any(_has_wild_interval(chart, panel) for panel in chart.panels):
        yield "The scale does not stretch to hold the widest intervals."
    if reduced := [row.variant for row in chart.rows if row.is_reduced]:
        yield f"Less accurate than the inputs{', and hatched' * has_bars}: {listing(reduced)}."
    if not has_bars and not is_ratio:
        if not all(row.is_contender for row in chart.rows):
            yield "Peers are hollow."
        shown = [[mark.row for mark in panel.marks if mark.row] for panel in chart.panels]
        if guests := [row for rows in shown for row in rows if row.device_key != rows[0].device_key]:
            yield f"Also in the panels of the same GPU's other APIs: {_named(guests)}."
    if chart.unit in ("", "s", "%") and (bare := [row for row in chart.rows if not row.ci_low_s]):
        where = "" if chart.form in ("bars", "scatter") else ", at one point or more"
        yield f"Too few samples for an interval{where}: {_named(bare)}."
    missing = (row for panel in chart.panels for row in panel.missing)
    for status, same in group_by(missing, lambda row: row.status).items():
        yield f"Not shown ({status}): {_named(same)}."


def _has_wild_interval(chart: Chart, panel: Panel) -> bool:
    low, high = reach_of(chart.on_one_scale(panel.marks))
    return any(mark.extent[0] < low or mark.extent[1] > high for mark in panel.marks)


def _named(rows: list[Row]) -> str:
    return listing((f"{row.series} on {row.place}" for row in rows), 4)
