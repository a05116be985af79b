"""Choosing a run's figures from the structure of its data and from the config's wishes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from matmark.report.charts import Chart, Panel
from matmark.report.kinds import KINDS, UNTIMED_KINDS
from matmark.report.markup import Names, listing
from matmark.report.rows import Row, group_by
from matmark.report.run import Run
from matmark.report.tables import describe, shapes_text
from matmark.report.wishes import Wish

_PANELS_PER_FIGURE = 4  # more would not fit a page; the rest go on in a further figure
_LINES_PER_FIGURE = 60  # bars or shapes, one under another


@dataclass(frozen=True)
class Figure:
    name: str
    wish: Wish
    chart: Chart
    caption: str


def chart_for(run: Run, wish: Wish) -> Chart | None:
    rows = [row for row in run.rows if wish.admits(row)]
    if wish.kind in KINDS:
        chart = KINDS[wish.kind](run, wish, [row for row in rows if row.is_ok])
    else:
        chart = UNTIMED_KINDS[wish.kind](run, wish, rows)
    panels = [panel for panel in chart.panels if panel.marks]
    return replace(chart, panels=panels) if panels else None


def choose_figures(run: Run, wishes: list[Wish]) -> tuple[list[Figure], list[str]]:
    """The figures, and a sentence for each wish that the data cannot meet.

    A wish with a name adds a figure. One without takes the place of the usual figure of its kind.
    """
    replaced = {(wish.kind, wish.experiment) for wish in wishes if not wish.name}
    usual = [wish for wish in _usual_wishes(run) if (wish.kind, wish.experiment) not in replaced]
    names = Names(*(wish.name.lower() for wish in wishes))
    figures: list[Figure] = []
    unmet = []
    for index, wish in enumerate([*wishes, *usual]):
        if chart := chart_for(run, wish):
            figures += _paginate(run, wish, chart, names)
        elif index < len(wishes):
            unmet.append(
                f"figures[{index}] is not drawn: the run has no timed rows for this {wish.kind} figure."
            )
    return figures, unmet


def _usual_wishes(run: Run) -> Iterator[Wish]:
    yield Wish("ratios")
    for experiment, rows in run.experiments.items():
        for kind in _usual_kinds([row for row in rows if row.is_ok]):
            yield Wish(kind, experiment)
        yield Wish("error_maps", experiment)


def _usual_kinds(timed: list[Row]) -> list[str]:
    """Those that might say something. One that finds no fitting rows drops out by itself."""
    if not timed:
        return ["outcomes"]
    copying = {row.device_key for row in timed if row.role == "limit"}
    kinds = ["copy_share"] * bool(copying) + ["ladder"] * any(row.device_key not in copying for row in timed)
    kinds += ["scaling", *["shapes"] * any(len(set(row.shape)) > 1 for row in timed), "layouts", "sweep"]
    studies_one_thing = len({row.layout for row in timed}) > 1 or any("=" in row.series for row in timed)
    return (
        kinds
        if studies_one_thing and len({row.shape for row in timed}) == 1
        else [*kinds, "apis", "error", "roofline", "gpu_cpu"]
    )


def _paginate(run: Run, wish: Wish, chart: Chart, names: Names) -> Iterator[Figure]:
    stem = wish.name or names.claim("-".join(filter(None, [wish.experiment, wish.kind])))
    for page, panels in enumerate(_pages(chart)):
        part = replace(chart, panels=panels, title=chart.title + (", continued" if page else ""))
        name = names.claim(f"{stem}-{page + 1}") if page else stem
        yield Figure(name, wish, part, caption_of(part, part.rows or list(filter(wish.admits, run.rows))))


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


def caption_of(chart: Chart, rows: list[Row]) -> str:
    """Names shape, dtype, values and device."""
    named = [*rows, *(row for panel in chart.panels for row in panel.beside)]
    devices = listing((row.device_name + " (software driver)" * row.is_software for row in named), 8)
    return " ".join(filter(None, [f"{_work(rows)}; on {devices}.", chart.caption, *_cautions(chart)]))


def _work(rows: list[Row]) -> str:
    """Experiments that differ in their shapes alone are described once."""
    experiments = list(group_by(rows, lambda row: row.experiment).values())
    alike = group_by(experiments, lambda same: describe(same, with_shapes=False))
    return "; ".join(
        f"{group[0][0].experiment}: {describe(group[0])}"
        if len(group) == 1
        else f"{work}: {', '.join(f'{same[0].experiment} at {shapes_text(same)}' for same in group)}"
        for work, group in alike.items()
    )


def _cautions(chart: Chart) -> Iterator[str]:
    """What a reader would otherwise take wrongly from the picture."""
    if chart.form == "map":
        return
    has_bars, is_ratio = chart.form in ("bars", "ratios"), chart.parity == 1
    if chart.form != "bars":
        yield (
            "The scale is logarithmic."
            if has_bars or chart.form == "profile"
            else "Both scales are logarithmic."
        )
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
