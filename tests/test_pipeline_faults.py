"""Failing kernels, killed runs and full disks."""

import os
import re
import resource
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from runs import Project, experiment, write_c_kernel


def processes_in(folder):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.cwd() == str(folder) and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.slow
def test_failing_kernels_cost_their_own_rows_and_retry_measures_just_those(tmp_path):
    kernels, at_timed_shape = tmp_path / "kernels", 'if (m == 48 && access("mended", F_OK))'
    write_c_kernel(kernels, "a_crash", before=f"{at_timed_shape} *(volatile int*)0 = 1;")
    write_c_kernel(kernels, "b_hang", before=f"{at_timed_shape} {{ fork(); sleep(600); }}")
    write_c_kernel(kernels, "c_typo", before="no_such_name++;")
    write_c_kernel(kernels, "d_wrong", after="if (m == 48) c[47 * n + 5] += 1;")
    write_c_kernel(kernels, "e_right")
    names = ["a_crash", "b_hang", "c_typo", "d_wrong", "e_right"]
    project = Project(tmp_path, kernel_dirs=["kernels"], timeout_s=3, experiments=[experiment("x", names)])

    finished = project.run(code=1)
    assert [row["status"] for row in project.rows()] == ["crashed", "timeout", "build_error", "wrong", "ok"]
    assert [bool(row["median_s"]) for row in project.rows()] == [False, False, False, False, True]
    assert {row["row_id"] for row in project.rows("timings.csv")} == {project.row(status="ok")["row_id"]}
    assert "C[47, 5]" in project.row(status="wrong")["reason"]
    assert "1 of 2,304 elements" in project.row(status="wrong")["reason"]
    page = (tmp_path / "report/test/index.html").read_text()
    assert "c_typo.c:4" in page
    assert "no_such_name" in page
    assert "Report: report/test/index.html" in finished.printed
    assert processes_in(tmp_path) == []

    (tmp_path / "mended").touch()
    assert project.run(code=1).jobs("benchmark") == 0
    untouched = project.rows()[3:]
    project.measure("--config", "timeout_s=4")
    assert [row["status"] for row in project.rows()][:2] == ["crashed", "ok"]
    project.measure("--config", "retry=failed")
    assert [row["status"] for row in project.rows()] == ["ok", "ok", "build_error", "wrong", "ok"]
    assert project.rows()[3:] == untouched


@pytest.mark.parametrize("stop", [signal.SIGKILL, pytest.param(signal.SIGINT, marks=pytest.mark.slow)])
def test_stopped_run_resumes_and_keeps_what_was_measured(tmp_path, stop):
    kernels = tmp_path / "kernels"
    write_c_kernel(kernels, "early")
    write_c_kernel(
        kernels, "late", before='if (access("go", F_OK)) { fclose(fopen("waiting", "w")); sleep(600); }'
    )
    project = Project(tmp_path, kernel_dirs=["kernels"], experiments=[experiment("x", ["early", "late"])])
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}

    def as_in_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(
        project.command(), cwd=tmp_path, start_new_session=True, preexec_fn=as_in_a_terminal, **quiet
    ) as run:
        try:
            wait_until((tmp_path / "waiting").exists)
            assert "another process is working on the run" in project.run(code=2).printed
        finally:
            os.killpg(run.pid, stop)
    wait_until(lambda: not processes_in(tmp_path), 20)

    (tmp_path / "go").touch()
    printed = project.measure().printed
    assert "cpu:0 late" in printed
    assert "cpu:0 early" not in printed
    assert [row["status"] for row in project.rows()] == ["ok", "ok"]


def test_interrupt_does_not_wait_for_the_kernels_that_are_still_to_be_built():
    script = """
import os, signal, time
from types import SimpleNamespace
from made_up_nodes import processor
from matmark.pipeline import building
from matmark.pipeline.device_threads import on_each_device

def build(device, launch):
    if launch.entry == 0:
        os.kill(os.getpid(), signal.SIGINT)
    time.sleep(1)

signal.signal(signal.SIGINT, signal.default_int_handler)
same = {"source": "", "defines": {}, "block": (), "is_library_call": False}
building._Recipes.of_rows = lambda *_: [SimpleNamespace(entry=at, **same) for at in range(600)]
building._try_building = build
on_each_device(lambda device: building.build_ahead([], {}, device, 2, 1.0), [processor("cpu:0")])
"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=Path(__file__).parent, capture_output=True, text=True, timeout=60
    )
    assert "KeyboardInterrupt" in done.stderr


@pytest.mark.slow
def test_write_that_runs_out_of_room_leaves_no_half_file_and_the_next_run_resumes(tmp_path):
    project = Project(tmp_path, experiments=[experiment("small", ["numpy"])])
    assert "48×48×48 rrr" in project.measure().printed
    project.config["experiments"].append(experiment("large", ["numpy"], [700]))

    def with_little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    finished = project.measure(code=1, preexec_fn=with_little_room)
    assert "What is measured so far is kept" in finished.printed
    assert [file.name for file in project.results.glob("inputs/*700*/*")] == []

    assert "48×48×48 rrr" not in project.measure().printed
    assert [row["status"] for row in project.rows()] == ["ok", "ok"]


def test_case_too_large_is_turned_down_with_its_sizes_before_anything_is_made(tmp_path):
    project = Project(tmp_path, experiments=[experiment("x", ["packed"], [46_000, 50_000], dtype="float64")])
    project.config["experiments"][0]["always"] = ["packed"]
    if psutil.virtual_memory().total > 200e9:
        pytest.skip("this machine has room for the case")
    project.measure()
    too_many_bytes, too_many_elements = project.rows(status="unsupported")
    assert "GB" in too_many_bytes["reason"]
    assert "2,500,000,000 elements" in too_many_elements["reason"]
    assert not (project.results / "inputs").exists()


@pytest.mark.slow
def test_run_that_has_no_row_at_all_fails_and_says_why(tmp_path):
    finished = Project(tmp_path, experiments=[experiment("x", ["cublas"])]).run(code=1)
    assert "'x' has no rows" in finished.printed


@pytest.mark.slow
def test_run_whose_rows_are_all_turned_down_fails_and_says_so_at_the_end(tmp_path):
    entry = experiment("x", ["naive"], [{"m": 3, "n": 5}], op="transpose_inplace")
    closing = Project(tmp_path, experiments=[entry]).run(code=1).printed.rpartition("Run test.")[2]
    assert "No row was timed: 1 unsupported. The first, naive: a transpose in place needs a square" in closing


@pytest.mark.slow
def test_hundred_experiments_run_in_4_gb_of_addresses_and_without_a_home_folder(tmp_path):
    project = Project(tmp_path, experiments=[experiment(f"x{at}", ["numpy"], [8]) for at in range(100)])
    environment = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    (tmp_path / "file").touch()
    environment["HOME"] = str(tmp_path / "file" / "home")  # which not even root can write
    project.measure(
        env=environment, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
    )
    assert len(project.rows(status="ok")) == 100


@pytest.mark.slow
def test_terminal_shows_a_bar_and_each_failure_and_leaves_the_rest_to_the_logs(tmp_path):
    write_c_kernel(tmp_path / "kernels", "bad", after="if (m == 48) c[0] += 1;")
    project = Project(tmp_path, kernel_dirs=["kernels"], experiments=[experiment("x", ["bad", "numpy"])])
    ours, theirs = os.openpty()
    shown, environment = b"", os.environ | {"TERM": "xterm", "COLUMNS": "200"}
    with subprocess.Popen(
        project.command(), cwd=tmp_path, stdout=theirs, stderr=theirs, env=environment
    ) as run:
        os.close(theirs)
        with suppress(OSError), os.fdopen(ours, "rb", buffering=0) as terminal:
            while chunk := terminal.read(1 << 16):
                shown += chunk
    text = re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]", "", shown.decode())
    assert run.returncode == 1
    assert (
        text.index("x: cpu:0 bad float32 48×48×48 rrr: wrong")
        < text.rindex("2/2 rows")
        < text.index("Report: ")
    )
    assert not re.search("jobid|steps|DAG|Exception|Error|cpu:0 numpy float32", text), text
    assert "cpu:0 numpy float32" in (project.results / "logs/benchmark/cpu0.local.log").read_text()
    assert "Finished jobid" in next(tmp_path.glob(".snakemake/log/*")).read_text()
