"""The profile for PBS, LSF and SGE, against stand-ins for their commands."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import asdict, replace

import pytest

from matmark.cluster import generic
from matmark.config.nodes import NodeClass
from matmark.files import read_json, write_json
from matmark.paths import PACKAGE
from matmark.pipeline.folder import RunFolder
from matmark.pipeline.records import Plan
from runs import ROOT, Project, experiment, write_c_kernel

pytestmark = [pytest.mark.xdist_group("generic"), pytest.mark.slow]

# What each submit command prints, what the query prints once the job is gone, and the request as it should be.
DIALECTS = {
    "pbs": (
        "77.head",
        "qstat: Unknown Job Id 77.head",
        "-l select=1:ncpus=8:mem=3000mb:ngpus=1 -l walltime=1:30:00 -l place=excl -q gpu -A lab --site 'a b'",
    ),
    "lsf": (
        "Job <77> is submitted to queue <gpu>.",
        "EXIT",
        "-n 8 -W 90 -R 'span[hosts=1] rusage[mem=3000MB/host]' -x -gpu num=1:gmodel=a100 -q gpu -P lab --site 'a b'",
    ),
    "sge": (
        "77",
        "Following jobs do not exist or permissions are not sufficient: 77",
        "-l h_rt=5400,mem_free=3000M,exclusive=true,gpu=1 -pe smp 8 -q gpu -A lab --site 'a b'",
    ),
}


def write_program(folder, name, text):
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(f"#!/bin/sh\n{text}\n")
    (folder / name).chmod(0o755)


@pytest.mark.parametrize("name", DIALECTS)
def test_job_is_submitted_with_its_resources_and_fails_once_the_scheduler_has_lost_it(
    name, tmp_path, monkeypatch
):
    accepted, gone, request = DIALECTS[name]
    scheduler, programs = generic.SCHEDULERS[name], tmp_path / "bin"
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.environ['PATH']}")
    nodes = NodeClass("big", "gpu", "lab", "a100", threads=8, extra="--site 'a b'")
    job = {
        "rule": "plan",
        "params": {"nodes": asdict(nodes)},
        "resources": {"runtime": 90, "mem_mb": 3000},
    }
    (tmp_path / "job").write_text(f"#!/bin/sh\n# properties = {json.dumps(job)}\n")
    write_program(programs, scheduler.submit, f"printf '%s\\n' \"$@\" > arguments; echo '{accepted}'")

    job_id = generic.submit(scheduler, tmp_path / "job")
    assert job_id.partition(".")[0] == "77"
    assert shlex.join((tmp_path / "arguments").read_text().splitlines()).endswith(request)

    monkeypatch.setattr(generic, "_FILE_LATENCY_S", -1)
    for answer, statuses in (("cannot connect to server", ["running"] * 2), (gone, ["running", "failed"])):
        write_program(programs, scheduler.query[0], f"echo '{answer}' >&2; exit 1")
        assert [generic.status(scheduler, job_id) for _ in statuses] == statuses


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A run in which one kernel is killed once, as for a lack of memory, and another every time."""
    folder = tmp_path_factory.mktemp("generic")
    kill = "extern int raise(int); raise(9);"
    write_c_kernel(
        folder / "kernels", "once", f'if (access("killed", F_OK)) {{ fopen("killed", "w"); {kill} }}'
    )
    write_c_kernel(folder / "kernels", "always", kill)
    write_program(folder / "bin", "qsub", 'echo "$@" >> submitted; sh > "$$.log" 2>&1; echo $$.head')
    write_program(folder / "bin", "qstat", "exit 0")
    project = Project(
        folder, kernel_dirs=["kernels"], experiments=[experiment("x", ["once", "always", "numpy"])]
    )
    environment = os.environ | {
        "PATH": f"{folder}/bin{os.pathsep}{os.environ['PATH']}",
        "MATMARK_SCHEDULER": "pbs",
    }
    options = ["--profile", str(ROOT / "config/profiles/generic"), "--seconds-between-status-checks", "1"]
    project.config["node_classes"] = [{"name": "plain", "partition": "work", "threads": 1}]
    project.measure(*options, env=environment)
    assert "Nothing to be done" in project.measure(*options, env=environment).printed
    return project


def test_row_that_is_killed_is_left_to_one_retry_before_it_counts_as_crashed(finished):
    statuses = {row["variant"]: row["status"] for row in finished.rows(node_class="plain")}
    assert statuses == {"once": "ok", "always": "crashed", "numpy": "ok"}
    queues = [line.rpartition("-q ")[2] for line in (finished.folder / "submitted").read_text().splitlines()]
    assert queues == ["work", "cpu", "work", "work"]


def test_job_that_lands_on_other_hardware_says_so_and_leaves_no_row(finished, tmp_path):
    folder, ran = RunFolder(tmp_path), RunFolder(finished.results)
    plan = read_json(ran.plan("plain"), Plan)
    other = replace(plan.node, devices=[replace(plan.node.devices[0], name="Pentium")])
    write_json(folder.plan("plain"), replace(plan, node=other))
    shutil.copy(ran.request, folder.request)
    command = [sys.executable, "-m", "matmark.steps.benchmark", tmp_path, folder.jobs("plain") / "job1.csv"]
    done = subprocess.run(command, cwd=PACKAGE.parent, capture_output=True, text=True)
    assert done.returncode == 1
    assert "other hardware than was found for the node class 'plain'" in done.stderr
    assert "Pentium" in done.stderr
    assert {each.name for each in tmp_path.rglob("*.*")} == {"plan.json", "request.json"}
