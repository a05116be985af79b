"""Building a report's folder: figures, tables, the terminal's summary, and last the page."""

import base64
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from matmark.files import write_bytes
from matmark.report import overview, tables
from matmark.report.charts import chart_csv
from matmark.report.drawing import draw, drawing_style, encode
from matmark.report.figures import Figure, choose_figures
from matmark.report.macros import macros_text
from matmark.report.selection import FigureRequest
from matmark.report.style import palette
from matmark.report.templating import render
from matmark.report.terminal import summary_text
from matmark.report.wording import FileNames, describe
from matmark.results.csv_files import csv_text
from matmark.results.grouping import group_by
from matmark.results.run import Run, tally
from matmark.results.table import Table, as_latex, as_markdown, markdown_text

_GENERATED_SUFFIXES = (".svg", ".pdf", ".csv", ".tex", ".md", ".partial")
_EXPERIMENT_TABLES = {
    "kernels": tables.kernels_table,
    "best": tables.best_table,
    "cpu": tables.textbook_table,
    "offload": tables.offload_table,
    "ladder": tables.ladder_table,
    "rows": tables.full_table,
}


@dataclass(frozen=True)
class Section:
    anchor: str
    description: str
    tables: dict[str, Table]  # by the name of their files


def build_report(run: Run, requests: list[FigureRequest], folder: Path) -> None:
    figures, unmet = choose_figures(run, requests)
    anchors = FileNames()
    sections = {name: _section(run, name, anchors.claim(name)) for name in run.experiments}
    of_run = {
        "overview": overview.overview_table(run, "Overview", overview.leading_findings(run)),
        "overview_all": overview.overview_table(run, "Under every API", list(overview.findings(run))),
        "devices": tables.devices_table(run),
        "ceilings": tables.ceilings_table(run),
    }
    named = of_run | {name: table for each in sections.values() for name, table in each.tables.items()}

    figure_files = _figure_files(run, figures)
    _replace_folder(folder / "figures", figure_files)
    texts = [*_table_files(named), ("macros.tex", macros_text(run))]
    _replace_folder(folder / "tables", {name: text.encode() for name, text in texts})
    write_bytes(folder / "summary.txt", summary_text(run, unmet).encode())
    page = render(
        "report.html.j2",
        run=run,
        unmet=unmet,
        sections=sections,
        tables=of_run,
        figures=group_by(figures, lambda figure: figure.request.experiment),
        images={each.name: base64.b64encode(figure_files[f"{each.name}.svg"]).decode() for each in figures},
    )
    write_bytes(folder / "index.html", page.encode())


def _section(run: Run, experiment: str, anchor: str) -> Section:
    rows = run.experiments[experiment]
    named = {f"{anchor}-{name}": make(run, rows) for name, make in _EXPERIMENT_TABLES.items()}
    return Section(anchor, f"{describe(rows)}. {tally(rows)}.", named)


def _figure_files(run: Run, figures: list[Figure]) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    inks = palette(run.rows)
    with drawing_style():
        for figure in figures:
            sheet = draw(figure.chart, inks, figure.request.width_in)
            files |= {f"{figure.name}.{suffix}": encode(sheet, suffix) for suffix in ("svg", "pdf")}
            files[f"{figure.name}.csv"] = chart_csv(figure.chart).encode()
    return files


def _table_files(named: dict[str, Table]) -> Iterator[tuple[str, str]]:
    for name, table in named.items():
        if table.rows:
            yield f"{name}.tex", as_latex(table) + "\n"
            yield f"{name}.md", f"{as_markdown(table)}\n\n{markdown_text(table.note)}".strip() + "\n"
            yield f"{name}.csv", csv_text(table.columns, table.rows)


def _replace_folder(folder: Path, files: dict[str, bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for old in folder.iterdir():
        if old.name not in files and old.suffix in _GENERATED_SUFFIXES and old.is_file():
            old.unlink()
    for name, content in files.items():
        write_bytes(folder / name, content)
