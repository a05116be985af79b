"""The manual's recipe for an op, followed as it stands: one file, and the op reaches the report."""

import shutil
import subprocess
import sys

import pytest

from runs import ROOT, Project
from support import blocks


@pytest.mark.slow
def test_op_in_one_file_runs_through_the_pipeline_to_the_report(tmp_path):
    for name in ("workflow", "kernels", "shaders", "config", "profiles", "report/templates"):
        shutil.copytree(ROOT / name, tmp_path / name)
    for name in ("Snakefile", "environment.yml"):
        shutil.copy(ROOT / name, tmp_path)
    for file, _, text in blocks("architecture.md"):
        if file:
            (tmp_path / file).parent.mkdir(exist_ok=True)
            (tmp_path / file).write_text(text)
    source = tmp_path / "kernels" / "cpu" / "flip" / "naive.c"
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "lazy.c").write_text(source.read_text().replace("m - 1 - row", "row"))
    (tmp_path / "mine" / "lazy.yaml").write_text(
        source.with_suffix(".yaml").read_text().replace("naive", "lazy")
    )
    experiment = {"name": "flips", "op": "flip", "dtype": "uint32", "shapes": [{"m": 40, "n": 24}, 64]}
    project = Project(tmp_path, kernel_dirs=["mine"], experiments=[experiment])
    command = [
        str(tmp_path / "Snakefile") if each == str(ROOT / "Snakefile") else each for each in project.command()
    ]

    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    statuses = {(row["op"], row["variant"], row["status"]) for row in project.rows()}
    assert statuses == {("flip", "naive", "ok"), ("flip", "lazy", "wrong")}, done.stdout + done.stderr
    row = project.row(variant="naive", m="40")
    assert float(row["throughput"]) * float(row["median_s"]) == pytest.approx(2 * 40 * 24 * 4, rel=1e-4)
    assert "flips" in (tmp_path / "report" / "test" / "index.html").read_text()
    assert list((tmp_path / "report" / "test").rglob("*flips*.svg"))

    # An install without the op still opens the run.
    redraw = [sys.executable, "-m", "matmark.steps.report", project.results, tmp_path / "again"]
    subprocess.run(redraw, check=True)
    assert "lazy" in (tmp_path / "again" / "index.html").read_text()
