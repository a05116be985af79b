"""Writes the measured figures of README.md and docs/ from the runs in results/published/."""

import argparse
import re
import sys
from dataclasses import replace
from pathlib import Path

from matmark.errors import InputError
from matmark.files import fingerprint, write_bytes
from matmark.paths import ROOT
from matmark.report import tables
from matmark.report.across import across_cases
from matmark.report.ceilings import ceilings_table, failed_probes
from matmark.report.charts import chart_csv
from matmark.report.figures import chart_for
from matmark.report.findings import driver_caveats, failures, hardware_name, tally
from matmark.report.headline import headline_table
from matmark.report.markup import Table, as_markdown, listing, markdown_text, printable
from matmark.report.rows import Row, by_device, by_hardware, group_by
from matmark.report.run import PUBLISHED, Run, load_run
from matmark.report.style import palette
from matmark.report.wishes import Wish

COMMAND = "python -m matmark.report.manual"
README, RESULTS_PAGE, FIGURE = Path("README.md"), Path("docs/results.md"), Path("docs/headline.svg")

_BEGIN, _END = "<!-- results:begin -->", "<!-- results:end -->"
_NOTHING = "No run is published yet."
_FEW_CASES = 4
_HEADLINE_WISH = Wish("ratios", width=8.0)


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
    stamp, drawn = _figure_stamp(runs), _read(root / FIGURE)
    return stale + [FIGURE] * (stamp not in drawn if stamp else bool(drawn))


def write_manual(root: Path) -> None:
    from matmark.report.drawing import draw, drawing_style, encode  # checking needs no seaborn

    runs = published_runs(root)
    for path, text in _texts(root, runs).items():
        write_bytes(root / path, text.encode())
    if runs and (chart := chart_for(_headline_rows(runs[0]), _HEADLINE_WISH)):
        with drawing_style():
            sheet = draw(chart, palette(runs[0].rows), _HEADLINE_WISH.width_in)
            write_bytes(root / FIGURE, encode(sheet, "svg", _figure_stamp(runs)))
    else:
        (root / FIGURE).unlink(missing_ok=True)


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8") if path.exists() else ""


def _headline_rows(run: Run) -> Run:
    """Without software drivers, whose speed is no headline."""
    return replace(run, rows=[row for row in run.rows if not row.is_software])


def _figure_stamp(runs: list[Run]) -> str:
    chart = chart_for(_headline_rows(runs[0]), _HEADLINE_WISH) if runs else None
    return f"data {fingerprint(chart_csv(chart))}" if chart else ""


def _texts(root: Path, runs: list[Run]) -> dict[Path, str]:
    readme = _read(root / README)
    head, begin, rest = readme.partition(_BEGIN)
    _, end, tail = rest.partition(_END)
    if runs and not end:
        raise InputError(
            f"{root / README}: there is no place for the results. Add the lines {_BEGIN} and {_END}"
        )
    updated = f"{head}{begin}\n{_readme_region(runs)}\n{end}{tail}" if end else readme
    return {README: updated, RESULTS_PAGE: _results_page(runs)}


def _readme_region(runs: list[Run]) -> str:
    if not runs:
        return _NOTHING
    run = _headline_rows(runs[0])
    parts = []
    if chart_for(run, _HEADLINE_WISH):
        parts.append(f"![Each experiment's best kernels against their peers]({FIGURE.as_posix()})")
    for rows in by_hardware(run.timed)[:1]:
        parts.append(
            f"On {markdown_text(hardware_name(rows))}, every pass included and every result verified:"
        )
        parts.append(as_markdown(headline_table(run, rows)).strip())
    parts.append(
        f"A ratio below 1 is a loss. Input values: {markdown_text(tables.values_text(run.rows))}. "
        f"These figures are from the published run `{run.name}`; "
        f"[{RESULTS_PAGE.as_posix()}]({RESULTS_PAGE.as_posix()}) has all published runs, their hardware and commands."
    )
    return "\n\n".join(parts)


def _results_page(runs: list[Run]) -> str:
    parts = ["# Results", f"`{COMMAND}` writes this page from the runs in `results/published/`."]
    if runs:
        parts.append(
            f"{tables.RATIO_NOTE} Shapes read m×n×k. An error is in units of roundoff, beside its accuracy class. "
            "[The report](report.md) explains the intervals, and has every row. "
            "[Ceilings](ceilings.md) explains how the hardware's peaks are measured."
        )
    for run in runs:
        parts += [f"## {markdown_text(run.name)}", *_about(run)]
        ladders = _telling_ladders(run)
        for experiment, rows in run.experiments.items():
            parts += [
                f"### {markdown_text(experiment)}",
                *_experiment(run, rows, ladders.get(experiment, [])),
            ]
    return "\n\n".join(parts if runs else [*parts, _NOTHING]) + "\n"


def _telling_ladders(run: Run) -> dict[str, list[Row]]:
    """By experiment, the rows of the devices that have several rungs, unless an earlier table has them all."""
    shown: list[set[tuple[object, ...]]] = []
    telling: list[Row] = []
    for rows in run.experiments.values():
        for own in by_device(row for row in rows if row.is_ok and row.role == "own"):
            rungs: set[tuple[object, ...]] = {(x.device_key, x.op, x.dtype, x.variant) for x in own}
            if len(rungs) > 1 and not any(rungs <= earlier for earlier in shown):
                shown.append(rungs)
                telling += own
    return group_by(telling, lambda row: row.experiment)


def _experiment(run: Run, rows: list[Row], rungs: list[Row]) -> list[str]:
    cases = len({row.case for row in rows})
    parts = [
        markdown_text(f"{tables.describe(rows)}. {tally(rows)}."),
        _compact(tables.best_table(run, rows, leaders_only=cases > _FEW_CASES)),
        "\n".join(f"- {markdown_text(sentence)}" for sentence in across_cases(run, rows)),
        _compact(tables.ladder_table(run, rungs)),
    ]
    if cases == 1 and (table := tables.textbook_table(run, rows)).rows:
        parts.append(as_markdown(table).strip())
    return list(filter(None, parts))


def _compact(table: Table) -> str:
    """Without its note, which the page has once for all."""
    return (
        as_markdown(tables.without_empty(replace(table, note=""), *table.columns)).strip()
        if table.rows
        else ""
    )


def _about(run: Run) -> list[str]:
    facts = [f"{name}: {value}" for name, value in tables.provenance(run)] + driver_caveats(run)
    facts += [f"Failed: {failure.title}" for failure in failures(run)] + failed_probes(run)
    if clouded := [row for row in run.timed if tables.clouds(run, row)]:
        places = listing(row.place for row in clouded)
        facts.append(f"Warnings: {len(clouded)} of the {len(run.timed)} timed rows have one, on {places}")
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", run.command))])
    return [
        f"{fence}sh\n{printable(run.command)}\n{fence}",
        "\n".join(f"- {markdown_text(fact)}" for fact in facts),
        as_markdown(tables.machine_table(run)).strip(),
        *filter(None, [_compact(ceilings_table(run))]),
    ]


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
