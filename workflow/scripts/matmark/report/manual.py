"""Writes the measured figures of README.md and docs/ from the runs in results/published/."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from matmark.errors import InputError
from matmark.files import fingerprint, write_bytes
from matmark.paths import ROOT
from matmark.report.charts import Chart, chart_csv
from matmark.report.figures import chart_for
from matmark.report.overview import findings, leading_findings, overview_table
from matmark.report.selection import FigureRequest
from matmark.report.style import palette
from matmark.report.tables import ceilings_table, ladder_table
from matmark.report.templating import render
from matmark.report.wording import values_text
from matmark.results.grouping import by_device, groups
from matmark.results.row import Row
from matmark.results.run import PUBLISHED, Run, load_run
from matmark.text import listing

COMMAND = "python -m matmark.report.manual"
README, RESULTS_PAGE, FIGURE = Path("README.md"), Path("docs/results.md"), Path("docs/headline.svg")

_BEGIN, _END = "<!-- results:begin -->", "<!-- results:end -->"
_HEADLINE = FigureRequest("ratios", width=8.0)


def published_runs(root: Path) -> list[Run]:
    """The headline run first: the one with the most GPU experiments, and then the most experiments."""

    def weight(run: Run) -> tuple[int, int]:
        return (len({row.experiment for row in run.timed if row.is_gpu}), len(run.experiments))

    folders = [file.parent for file in sorted((root / PUBLISHED).glob("*/summary.csv"))]
    return sorted((replace(load_run(each), name=each.name) for each in folders), key=weight, reverse=True)


def stale_files(root: Path) -> list[Path]:
    runs = published_runs(root)
    stale = [path for path, text in _texts(root, runs).items() if _read(root / path) != text]
    # A figure's bytes change with matplotlib's version, so it is judged by the data that it names.
    chart, drawn = _headline_chart(runs), _read(root / FIGURE)
    return stale + [FIGURE] * (_stamp(chart) not in drawn if chart else bool(drawn))


def write_manual(root: Path) -> None:
    from matmark.report.drawing import draw, drawing_style, encode  # checking needs no seaborn

    runs = published_runs(root)
    for path, text in _texts(root, runs).items():
        write_bytes(root / path, text.encode())
    if chart := _headline_chart(runs):
        with drawing_style():
            sheet = draw(chart, palette(runs[0].rows), _HEADLINE.width_in)
            write_bytes(root / FIGURE, encode(sheet, "svg", _stamp(chart)))
    else:
        (root / FIGURE).unlink(missing_ok=True)


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8") if path.exists() else ""


def _headline_chart(runs: list[Run]) -> Chart | None:
    """Without software drivers, whose speed is no headline."""
    if not runs:
        return None
    return chart_for(replace(runs[0], rows=[row for row in runs[0].rows if not row.is_software]), _HEADLINE)


def _stamp(chart: Chart) -> str:
    return f"data {fingerprint(chart_csv(chart))}"


def _texts(root: Path, runs: list[Run]) -> dict[Path, str]:
    readme = _read(root / README)
    head, begin, rest = readme.partition(_BEGIN)
    _, end, tail = rest.partition(_END)
    if runs and not end:
        raise InputError(
            f"{root / README}: there is no place for the results. Add the lines {_BEGIN} and {_END}"
        )
    updated = f"{head}{begin}\n{_readme_region(runs)}{end}{tail}" if end else readme
    return {README: updated, RESULTS_PAGE: _results_page(runs)}


def _readme_region(runs: list[Run]) -> str:
    if not runs:
        return "No run is published yet.\n"
    run, has_figure = runs[0], bool(_headline_chart(runs))
    found = [
        x for x in leading_findings(run, run.rows) if x.rows[0].hardware_key == run.devices[0].hardware_key
    ]
    found = [each for each in found if each.best and each.best.spreads] or found
    shown = {"overview": overview_table(run, "", found), "values": values_text(run.rows)}
    return render("readme_results.md.j2", run=run, has_figure=has_figure, **shown)


def _results_page(runs: list[Run]) -> str:
    found = [[each for each in findings(run, run.rows) if not each.rows[0].is_software] for run in runs]
    return render(
        "results.md.j2",
        command=COMMAND,
        runs=[(run, overview_table(run, "", each)) for run, each in zip(runs, found, strict=True)],
        ladders=runs and ladder_table(runs[0], _longest_ladders(runs[0])),
        ceilings=runs and ceilings_table(runs[0]),
    )


def _longest_ladders(run: Run) -> list[Row]:
    """For each device and op, the rows of the experiment that has the most rungs."""
    candidates = (groups(same, lambda row: row.experiment) for same in by_device(run.timed, lambda x: x.op))
    return [row for each in candidates for row in max(each, key=lambda rows: len({x.variant for x in rows}))]


def main() -> None:
    parser = argparse.ArgumentParser(prog=COMMAND, description=__doc__)
    parser.add_argument("root", nargs="?", type=Path, default=ROOT, help="the checkout (default: this one)")
    parser.add_argument(
        "--check", action="store_true", help="write nothing, and fail if a file is out of date"
    )
    arguments = parser.parse_args()
    try:
        if not arguments.check:
            write_manual(arguments.root)
        elif stale := stale_files(arguments.root):
            sys.exit(f"Out of date: {listing(map(str, stale))}. Run {COMMAND}")
    except InputError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
