"""Runs that an earlier or another matmark stored. released_run/ was measured and published by matmark 0.1.0."""

import csv
import shutil
from pathlib import Path

import pytest

from matmark.cli import main
from matmark.report.page import build_report
from matmark.results.csv_files import read_rows, read_samples, write_rows
from matmark.results.row import CEILING_COLUMNS, SUMMARY_COLUMNS
from matmark.results.run import load_run
from report_samples import ceiling, row, write_run

RELEASED = Path(__file__).parent / "released_run"


def records(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("name", "columns"), [("summary.csv", SUMMARY_COLUMNS), ("ceilings.csv", CEILING_COLUMNS)]
)
def test_every_released_cell_is_read_and_written_back_in_its_column(tmp_path, name, columns):
    write_rows(tmp_path / name, read_rows(RELEASED / name), columns)
    before, after = records(RELEASED / name), records(tmp_path / name)
    assert len(before) > 1
    assert [list(each.items()) for each in before] == [list(each.items())[: len(before[0])] for each in after]


def test_released_run_gets_its_ladder_ceilings_and_error_map_in_the_report(tmp_path):
    run = load_run(RELEASED)
    build_report(run, [], tmp_path)
    assert len(run.rows) == len(records(RELEASED / "summary.csv"))
    assert "× naive" in (tmp_path / "tables/products-ladder.md").read_text()
    assert "× NumPy" in (tmp_path / "summary.txt").read_text()
    assert {"products-roofline", "products-error_maps"} <= {
        path.stem for path in tmp_path.glob("figures/*.svg")
    }


def test_released_run_is_published_again_with_its_samples_and_compares_equal(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(RELEASED, "results/published/old")
    assert main(["publish", "old", "old", "--force"]) == 0
    assert read_samples(Path("results/published/old")) == (RELEASED / "timings.csv").read_bytes()
    assert Path("results/published/old/summary.csv").read_bytes() == (RELEASED / "summary.csv").read_bytes()
    assert main(["compare", str(RELEASED), "old", "--fail-slower", "0"]) == 0
    timed = sum(each["status"] == "ok" for each in records(RELEASED / "summary.csv"))
    assert f"{timed} pairs: 0 faster, 0 slower" in capsys.readouterr().out


@pytest.mark.parametrize("unit", ["op/s", "B/s"])
def test_run_of_an_op_dtype_and_back_end_that_this_install_lacks_has_a_report(tmp_path, unit):
    alien = {"op": "hadamard", "dtype": "posit16", "k": "", "unit": unit, "bound_by": "vector_float32"}
    rows = [row("mine", 1.0, "metal:0", **alien), row("theirs", 3.0, "metal:0", role="peer", **alien)]
    ceilings = [ceiling(name, 1e9, "metal:0") for name in ("memory_read", "vector_float32")]
    build_report(load_run(write_run(tmp_path / "run", rows, ceilings=ceilings)), [], tmp_path)
    assert "3.00× theirs" in (tmp_path / "summary.txt").read_text()
    assert "posit16 hadamard" in (tmp_path / "index.html").read_text()
