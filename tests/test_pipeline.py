"""The whole pipeline on a tiny config, on every back end that this machine has."""

import hashlib
import html
import os
import statistics

import numpy as np
import pytest

from runs import ROOT, Project, experiment

pytestmark = pytest.mark.xdist_group("pipeline")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(
        tmp_path_factory.mktemp("pipeline") / "thèse 2",
        devices=["all"],
        flush_cache=True,
        experiments=[
            experiment(
                "u32",
                ["naive", "numpy_limbs"],
                [{"m": 33, "n": 20, "k": 17}],
                dtype="uint32",
                keep_outputs=True,
            )
            | {"seeds": {"a": 13, "b": 17}, "alpha": 3},
            experiment("turn", ["tiled", "copy"], [40, "shapes.csv"], op="transpose_inplace", dtype="int32"),
            experiment("=sweep", ["tiled"], [32, 16384], values={"integers": [0, 9]}, sweep={"TILE": [4, 8]})
            | {"layouts": ["rcc"]},
        ],
        budget_s=0.2,
    )
    project.folder.mkdir(exist_ok=True)
    (project.folder / "shapes.csv").write_text("m;n;<note>\n3;5;thin\n")
    project.first = project.run()
    return project


def test_every_experiment_has_ok_rows_on_cpu_opencl_and_vulkan(project):
    found = {(row["experiment"], row["backend"]) for row in project.rows(status="ok")}
    assert found >= {
        (name, api) for name in ("u32", "turn", "'=sweep") for api in ("cpu", "opencl", "vulkan")
    }


def test_run_ends_with_a_table_and_the_path_of_the_report(project):
    assert "Report: report/test/index.html" in project.first.printed
    assert "Speed-up" in project.first.printed
    assert len(list((project.folder / "report/test/figures").glob("*.svg"))) >= 3


def test_second_run_has_nothing_to_do(project):
    assert "Nothing to be done" in project.run().printed


def test_summary_agrees_with_the_samples(project):
    for row in project.rows(status="ok"):
        samples = [float(each["seconds"]) for each in project.rows("timings.csv", row_id=row["row_id"])]
        median_s, m, n = float(row["median_s"]), int(row["m"]), int(row["n"])
        assert len(samples) == int(row["samples"])
        assert median_s == pytest.approx(statistics.median(samples), rel=1e-5)
        work = 2 * m * n * int(row["k"]) if row["op"] == "gemm" else 2 * 4 * m * n
        assert float(row["throughput"]) == pytest.approx(work / median_s, rel=1e-5)
        assert bool(row["ci_low_s"]) == (len(samples) >= 6)
        assert 0 < float(row["ci_low_s"] or median_s) <= median_s <= float(row["ci_high_s"] or median_s)
        assert min(float(row[key]) for key in ("first_launch_s", "wall_s", "end_to_end_s")) > 0
        assert row["stopped_by"] in ("interval", "time_limit")


def test_summary_has_the_ratio_the_dtypes_and_the_interval_with_copies(project):
    ours, copy = (project.row(variant=name, device_id="cpu:0", m="40") for name in ("tiled", "copy"))
    assert float(ours["ratio"]) == pytest.approx(float(copy["median_s"]) / float(ours["median_s"]), rel=1e-5)
    assert (ours["ratio_to"], copy["ratio"], ours["dtype_b"]) == ("copy", "", "")
    product = project.rows(experiment="u32")[0]
    assert [product[key] for key in ("batch", "dtype_b", "dtype_c", "modulus")] == [
        "1",
        "uint32",
        "uint32",
        "",
    ]
    with_intervals = [row for row in project.rows(status="ok") if row["end_to_end_low_s"]]
    assert with_intervals
    for row in with_intervals:
        assert float(row["end_to_end_low_s"]) < float(row["end_to_end_s"]) < float(row["end_to_end_high_s"])


def test_kept_products_equal_python_integer_arithmetic_on_the_saved_inputs(project):
    [folder] = (project.results / "inputs").glob("gemm-uint32-*")
    a, b = (np.load(folder / f"{name}.npy").astype(object) for name in "ab")
    rows = project.rows(experiment="u32", status="ok")
    assert len(rows) >= 4
    for row in rows:
        assert np.array_equal(np.load(project.results / row["output"]), 3 * a.dot(b) % 2**32)


def test_textbook_loop_runs_on_all_cores_and_on_one(project):
    threads = {row["params"]: row["threads"] for row in project.rows(backend="cpu", variant="naive")}
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    assert threads == {"{}": str(min(2, cores)), '{"threads": 1}': "1"}


def test_sweep_gives_a_row_for_each_value_and_small_integers_are_held_to_exact(project):
    rows = project.rows(experiment="'=sweep", backend="opencl", m="32")
    assert [(row["params"], row["accuracy"]) for row in rows] == [
        ('{"TILE": 4}', "exact"),
        ('{"TILE": 8}', "exact"),
    ]


def test_case_that_is_too_slow_is_skipped_and_gets_no_inputs(project):
    rows = project.rows(m="16384", backend="cpu")
    assert {row["status"] for row in rows} == {"skipped"}
    assert all("predicted" in row["reason"] and float(row["predicted_s"]) > 0.2 for row in rows)
    if not project.rows(m="16384", status="ok"):
        assert not list(project.results.glob("*/*16384*"))


def test_rows_that_cannot_run_say_why_and_have_no_time(project):
    assert "square" in project.row(m="3", backend="vulkan", variant="tiled")["reason"]
    assert "alpha" in project.row(variant="numpy_limbs")["reason"]
    assert all(row["reason"] and not row["median_s"] for row in project.rows() if row["status"] != "ok")


def test_software_drivers_are_named_as_such_in_the_terminal_and_the_rows(project):
    rows = [row for row in project.rows(status="ok", device_kind="cpu") if row["backend"] != "cpu"]
    if not rows:
        pytest.skip("every API has a GPU here")
    assert all("software" in row["warnings"] for row in rows)
    assert "software" in project.first.printed


def test_terminal_and_report_say_what_was_read_from_a_text_file(project):
    account = "shapes.csv: Read 1 shape, with the columns m, n. Skipped: column 3 ('<note>')."
    page = (project.folder / "report/test/index.html").read_text()
    assert account in project.first.printed
    assert account in html.unescape(page)
    assert "<note>" not in page


def test_manifest_holds_the_hashes_of_inputs_and_kernels(project):
    manifest = project.manifest()
    source = "kernels/cpu/gemm/operands.h"
    assert manifest["kernel_sources"][source] == hashlib.sha256((ROOT / source).read_bytes()).hexdigest()
    assert len(manifest["inputs"]) >= 3
    for folder, hashes in manifest["inputs"].items():
        for name, sha256 in hashes.items():
            assert (
                hashlib.sha256((project.results / "inputs" / folder / name).read_bytes()).hexdigest()
                == sha256
            )
    assert manifest["config"]["timeout_s"] == 120
    assert manifest["started"] < manifest["created"]
    assert manifest["config"]["flush_cache"] is True
    assert manifest["nodes"]["local"]["packages"]["numpy"] == np.__version__
    assert all(device["driver_version"] for device in manifest["nodes"]["local"]["devices"])


def test_snakemakes_own_report_is_built(project):
    project.run("--report", "workflow.html")
    page = (project.folder / "workflow.html").read_text()
    figures = [path.name for path in project.folder.glob("report/test/figures/*.svg")]
    assert figures
    assert [name for name in figures if name not in page] == []


def test_bad_config_is_refused_before_any_job_without_a_traceback(tmp_path):
    finished = Project(tmp_path, experiments=[experiment("x", ["naive"], dtype="flaot32")]).run(code=2)
    assert (
        "config.yaml: experiments[0].dtype: 'flaot32' is not a dtype. Did you mean 'float32'?"
        in finished.printed
    )
    assert "Traceback" not in finished.printed
    assert not (tmp_path / "results").exists()


@pytest.mark.slow
def test_missing_driver_costs_its_back_end_alone_unless_it_was_named(tmp_path):
    project = Project(tmp_path, devices=["all"], experiments=[experiment("x", ["naive"])])
    without_vulkan = os.environ | {"VK_LOADER_DRIVERS_DISABLE": "*"}
    finished = project.measure(env=without_vulkan)
    assert sum(line.startswith("vulkan is left out: ") for line in finished.printed.splitlines()) == 1
    assert {row["backend"] for row in project.rows(status="ok")} - {"cuda"} == {"cpu", "opencl"}

    finished = project.measure("--config", "devices=vulkan", env=without_vulkan, code=1)
    assert "devices: 'vulkan' is not on this machine" in finished.printed
    assert "Traceback" not in finished.printed
