"""No job takes more of the host's memory than four times its operands and result, plus 500 MB."""

import subprocess
import time
from collections import defaultdict
from contextlib import suppress

import psutil
import pytest

from runs import Project, experiment


def peaks_by_step(project):
    """The most that each step and its worker held together, counting mapped files and shared pages twice."""
    peaks = defaultdict(int)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(project.command("--", "measure"), cwd=project.folder, **quiet) as run:
        while run.poll() is None:
            with suppress(psutil.Error):
                for process in psutil.Process(run.pid).children(recursive=True):
                    for step in (word for word in process.cmdline() if word.startswith("matmark.steps.")):
                        held = sum(each.memory_info().rss for each in [process, *process.children()])
                        peaks[step] = max(peaks[step], held)
            time.sleep(0.02)
    assert run.returncode == 0
    return peaks


@pytest.mark.parametrize("side", [1024, 3239])  # ten times as many elements
@pytest.mark.parametrize(("op", "matrices", "variant"), [("gemm", 3, "packed"), ("transpose", 2, "tiled")])
@pytest.mark.slow
def test_peak_memory_of_every_job_is_within_the_stated_limit(tmp_path, side, op, matrices, variant):
    entry = experiment("x", [variant], [side], op=op, always=[variant])
    project = Project(tmp_path, devices=["cpu", "vulkan"], flush_cache=True, experiments=[entry])
    peaks = peaks_by_step(project)
    print({step: f"{held / 1e6:.0f} MB" for step, held in peaks.items()})
    assert {row["status"] for row in project.rows()} == {"ok"}
    assert peaks["matmark.steps.benchmark"] > matrices * 4 * side**2
    assert max(peaks.values()) < 4 * matrices * 4 * side**2 + 500e6
