"""Choosing a run's figures from the structure of its data and from the config's wishes."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

from matmark.report.charts import Chart
from matmark.report.kinds import KINDS, UNTIMED_KINDS
from matmark.report.markup import Names, listing
from matmark.report.rows import Row, group_by
from matmark.report.run import Run
from matmark.report.tables import describe
from matmark.report.wishes import Wish

_PANELS_PER_FIGURE = 4  # more would not fit a page; the rest go on in a further figure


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
    for page in itertools.count():
        panels = chart.panels[page * _PANELS_PER_FIGURE : (page + 1) * _PANELS_PER_FIGURE]
        if not panels:
            return
        part = replace(chart, panels=panels, title=chart.title + (", continued" if page else ""))
        name = names.claim(f"{stem}-{page + 1}") if page else stem
        yield Figure(name, wish, part, caption_of(part, part.rows or list(filter(wish.admits, run.rows))))


def caption_of(chart: Chart, rows: list[Row]) -> str:
    """Names shape, dtype, values and device."""
    experiments = group_by(rows, lambda row: row.experiment)
    work = "; ".join(f"{name}: {describe(same)}" for name, same in experiments.items())
    devices = listing((row.device_name + " (software driver)" * row.is_software for row in rows), 8)
    return f"{work}; on {devices}. {chart.caption}".strip()
