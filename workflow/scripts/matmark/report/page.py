"""Building a report's folder: figures, tables, the terminal's summary, and last the page."""

import base64
from dataclasses import dataclass
from pathlib import Path

import jinja2

from matmark.files import write_bytes
from matmark.paths import TEMPLATES
from matmark.report import ceilings, findings, tables
from matmark.report.charts import chart_csv
from matmark.report.drawing import draw, drawing_style, encode
from matmark.report.figures import Figure, choose_figures
from matmark.report.macros import macros_text
from matmark.report.markup import Names, Table, as_latex, as_markdown, csv_text, printable
from matmark.report.rows import group_by
from matmark.report.run import Run
from matmark.report.style import palette
from matmark.report.terminal import summary_text
from matmark.report.wishes import Wish

_GENERATED_SUFFIXES = (".svg", ".pdf", ".csv", ".tex", ".md", ".partial")


@dataclass(frozen=True)
class Section:
    experiment: str
    anchor: str
    description: str
    tally: str
    tables: dict[str, Table]  # by the name of their files


def build_report(run: Run, wishes: list[Wish], folder: Path) -> None:
    figures, unmet = choose_figures(run, wishes)
    anchors = Names()
    sections = [_section(run, name, anchors.claim(name)) for name in run.experiments]
    devices, peaks = tables.machine_table(run), ceilings.ceilings_table(run)

    figure_files = _figure_files(run, figures)
    _replace_folder(folder / "figures", figure_files)
    named = {"devices": devices} | {name: table for each in sections for name, table in each.tables.items()}
    named |= {"ceilings": peaks} if peaks.rows else {}
    _replace_folder(folder / "tables", _table_files(named) | {"macros.tex": macros_text(run).encode()})
    write_bytes(folder / "summary.txt", summary_text(run, unmet).encode())

    page = _template().render(
        run=run,
        failures=findings.failures(run),
        findings=findings.findings(run),
        glances=findings.glances(run),
        trust=findings.trust(run),
        caveats=ceilings.failed_probes(run)
        + ceilings.doubtful_probes(run)
        + findings.driver_caveats(run)
        + unmet,
        missing=findings.missing_backends(run),
        sections=sections,
        anchors={each.experiment: each.anchor for each in sections},
        figures=group_by(figures, lambda figure: figure.wish.experiment),
        images={each.name: base64.b64encode(figure_files[f"{each.name}.svg"]).decode() for each in figures},
        devices=devices,
        ceilings=peaks,
        provenance=tables.provenance(run),
    )
    write_bytes(folder / "index.html", page.encode())


def _section(run: Run, experiment: str, anchor: str) -> Section:
    rows = run.experiments[experiment]
    candidates = {
        "best": tables.best_table(run, rows),
        "cpu": tables.textbook_table(run, rows),
        "ladder": tables.ladder_table(run, rows),
        "rows": tables.full_table(run, rows),
    }
    filled = {f"{anchor}-{name}": table for name, table in candidates.items() if table.rows}
    return Section(experiment, anchor, tables.describe(rows), findings.tally(rows), filled)


def _figure_files(run: Run, figures: list[Figure]) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    inks = palette(run.rows)
    with drawing_style():
        for figure in figures:
            sheet = draw(figure.chart, inks, figure.wish.width_in)
            files |= {f"{figure.name}.{suffix}": encode(sheet, suffix) for suffix in ("svg", "pdf")}
            files[f"{figure.name}.csv"] = chart_csv(figure.chart).encode()
    return files


def _table_files(named: dict[str, Table]) -> dict[str, bytes]:
    files = {}
    for name, table in named.items():
        files[f"{name}.tex"] = as_latex(table).encode()
        files[f"{name}.md"] = as_markdown(table).encode()
        files[f"{name}.csv"] = csv_text(table.columns, table.rows).encode()
    return files


def _replace_folder(folder: Path, files: dict[str, bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for old in folder.iterdir():
        if old.name not in files and old.suffix in _GENERATED_SUFFIXES and old.is_file():
            old.unlink()
    for name, content in files.items():
        write_bytes(folder / name, content)


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["printable"] = printable
    return environment.get_template("report.html.j2")
