"""Choosing a run's figures, from the structure of its data and from the config's requests."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from matmark.report.charts import Chart, Panel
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
    panels = [panel for panel in chart.panels if panel.marks]
    return replace(chart, panels=panels, unit=chart.unit or chart.rows[0].unit) if panels else None


def choose_figures(run: Run, requests: list[FigureRequest]) -> tuple[list[Figure], list[str]]:
    """The figures, and a sentence for each request that the data cannot meet.

    A request with a name adds a figure. One without takes the place of the usual figure of its kind.
    """
    replaced = {(each.kind, each.experiment) for each in requests if not each.name}
    usual = [each for each in _usual_requests(run) if (each.kind, each.experiment) not in replaced]
    names = FileNames(*(each.name.lower() for each in requests))
    figures: list[Figure] = []
    unmet = []
    for index, request in enumerate([*requests, *usual]):
        if chart := chart_for(run, request):
            figures += _paginate(run, request, chart, names)
        elif index < len(requests):
            unmet.append(
                f"figures[{index}] is not drawn: the run has no timed rows for this {request.kind} figure."
            )
    return figures, unmet


def _usual_requests(run: Run) -> Iterator[FigureRequest]:
    yield FigureRequest("ratios")
    for experiment, rows in run.experiments.items():
        for kind in [*_usual_kinds([row for row in rows if row.is_ok]), "error_maps"]:
            yield FigureRequest(kind, experiment)


def _usual_kinds(timed: list[Row]) -> list[str]:
    """Those that might say something. One that finds no fitting rows drops out by itself."""
    if not timed:
        return ["outcomes"]
    copying = {row.device_key for row in timed if row.role == "limit"}
    kinds = ["copy_share"] * bool(copying) + ["ladder"] * any(row.device_key not in copying for row in timed)
    kinds += ["scaling", *["shapes"] * any(not row.is_square for row in timed), "layouts", "sweep"]
    studies_one_thing = len({row.layout for row in timed}) > 1 or any("=" in row.series for row in timed)
    if studies_one_thing and len({row.shape for row in timed}) == 1:
        return kinds
    return [*kinds, "apis", "error", "roofline", "gpu_cpu"]


def _paginate(run: Run, request: FigureRequest, chart: Chart, names: FileNames) -> Iterator[Figure]:
    stem = request.name or names.claim("-".join(filter(None, [request.experiment, request.kind])))
    for page, panels in enumerate(_pages(chart)):
        part = replace(chart, panels=panels, title=chart.title + (", continued" if page else ""))
        name = names.claim(f"{stem}-{page + 1}") if page else stem
        yield Figure(name, request, part, _caption(part, part.rows or Selection(run, request).rows))


def _pages(chart: Chart) -> list[list[Panel]]:
    def lines(panel: Panel) -> int:
        if chart.form == "profile":
            return len({mark.at for mark in panel.marks})
        return len(panel.marks) if chart.form in ("bars", "ratios") else 0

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
    has_bars, is_ratio = chart.form in ("bars", "ratios"), chart.parity == 1
    if chart.form != "bars":
        has_one_scale = has_bars or chart.form == "profile"
        yield "The scale is logarithmic." if has_one_scale else "Both scales are logarithmic."
    if reduced := [row.variant for row in chart.rows if row.is_reduced]:
        yield f"Less accurate than the inputs{', and hatched' * has_bars}: {listing(reduced)}."
    if not has_bars and not is_ratio:
        if not all(row.is_contender for row in chart.rows):
            yield "Peers are hollow."
        shown = [[mark.row for mark in panel.marks if mark.row] for panel in chart.panels]
        if guests := [row for rows in shown for row in rows if row.device_key != rows[0].device_key]:
            yield f"Also in the panels of the same GPU's other APIs: {_named(guests)}."
    if not is_ratio and (bare := [row for row in chart.rows if not row.ci_low_s]):
        where = "" if chart.form in ("bars", "scatter") else ", at one point or more"
        yield f"Too few samples for an interval{where}: {_named(bare)}."
    missing = (row for panel in chart.panels for row in panel.missing)
    for status, same in group_by(missing, lambda row: row.status).items():
        yield f"Not shown ({status}): {_named(same)}."


def _named(rows: list[Row]) -> str:
    return listing((f"{row.series} on {row.place}" for row in rows), 4)
