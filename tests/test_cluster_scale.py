"""Planning for many node classes, and finding their description. Nothing here is submitted."""

import os
import re
import time

import pytest

from made_up_nodes import gpu_node
from matmark.config.load import load_config
from matmark.config.nodes import NodeClass
from matmark.errors import InputError
from matmark.files import read_json
from matmark.measure.discovery import Discovery
from matmark.pipeline.folder import RunFolder
from matmark.pipeline.launch_time import Predictor
from matmark.pipeline.node import own_devices
from matmark.pipeline.planning import Planner
from matmark.pipeline.records import Request
from matmark.pipeline.seals import write_sealed
from runs import ROOT, Project

PROFILE = ROOT / "config/profiles/slurm"


@pytest.mark.slow
def test_dry_run_of_ten_classes_and_fifty_experiments_takes_under_a_minute(tmp_path, monkeypatch):
    shared = {"op": "gemm", "dtype": "float32", "shapes": [2048]}
    project = Project(
        tmp_path,
        devices=["all"],
        node_classes=[{"name": f"class{at}", "partition": "gpu", "gpu": f"type{at}"} for at in range(10)],
        experiments=[shared | {"name": f"x{at}", "seeds": at} for at in range(50)],
    )
    dry_run = ("--profile", str(PROFILE), "--dry-run")
    project.measure(
        "--profile", str(PROFILE), "--omit-from", "plan"
    )  # leaves the request, and submits nothing

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Predictor, "_rate", lambda *_: 1e11)  # a made-up GPU cannot be timed
    monkeypatch.setattr("matmark.pipeline.planning.build_ahead", lambda *_: None)
    folder = RunFolder(project.results)
    request = read_json(folder.request, Request)
    for name in request.config.cluster.classes:
        write_sealed(folder.plan(name), Planner(request, gpu_node(), name, folder).plan())

    start = time.monotonic()
    jobs = dict(re.findall(r"^(\w+) +(\d+)$", project.run(*dry_run).printed, re.MULTILINE))
    assert time.monotonic() - start < 60
    assert "plan" not in jobs
    assert int(jobs["benchmark"]) >= 10


def test_profiles_classes_are_found_from_another_working_directory(tmp_path):
    (tmp_path / "profile").symlink_to(PROFILE)
    options = ("--profile", "profile", "--directory", "elsewhere", "--dry-run")
    assert (
        "Planning for gpu" in Project(tmp_path).run(*options, env=os.environ | {"PWD": str(tmp_path)}).printed
    )


def test_account_that_yaml_took_for_a_number_is_refused():
    with pytest.raises(InputError, match=r"account: 83 .*quotes"):
        load_config({"account": 0o123})


def test_job_on_a_shared_node_refuses_gpus_that_may_be_anothers():
    gpu = gpu_node().device("cuda:0")
    with pytest.raises(InputError, match="sees 2, and nothing says which are its own"):
        own_devices(Discovery([gpu, gpu], {}), NodeClass(name="x", gpu="any", exclusive=False), {})
