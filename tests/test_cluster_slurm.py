"""The pipeline on a real Slurm."""

import shlex
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from matmark.cluster.resources import Demand, resources_of
from matmark.config.nodes import NodeClass
from runs import ROOT, Project, experiment, write_c_kernel
from slurm_cluster import MISSING, running_slurm, wait_until

pytestmark = [
    pytest.mark.skipif(
        bool(MISSING), reason="Slurm is not installed: apt install slurmctld slurmd slurm-client"
    ),
    pytest.mark.xdist_group("slurm"),
    pytest.mark.slow,
]

PROFILE = ("--profile", str(ROOT / "config/profiles/slurm"))
WITHOUT_ACCOUNTING = ("--slurm-status-command", "squeue", "--slurm-init-seconds-before-status-checks", "1")
# The first time, it tells the test which job it is in, and waits. Only a set-up line gives it a MARK.
WAITS_ONCE = """
    if (getenv("MARK") && access(getenv("MARK"), F_OK)) {
        FILE* mark = fopen(getenv("MARK"), "w");
        fputs(getenv("SLURM_JOB_ID"), mark);
        fclose(mark);
        sleep(600);
    }
"""
CASE_AND_STATUS = (
    "experiment",
    "op",
    "dtype",
    "m",
    "n",
    "k",
    "layout",
    "seeds",
    "device_id",
    "variant",
    "status",
)


@pytest.fixture(scope="module")
def slurm(tmp_path_factory):
    with running_slurm(tmp_path_factory.mktemp("slurm")) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def disturbed(slurm, tmp_path_factory):
    """A run on two node classes. One's benchmark job is cancelled midway, and the other's is pre-empted."""
    folder = tmp_path_factory.mktemp("run")
    write_c_kernel(folder / "kernels", "early")
    write_c_kernel(folder / "kernels", "late", before=WAITS_ONCE)
    turned = {"name": "turned", "op": "transpose_inplace", "dtype": "int32", "variants": ["naive"]}
    experiments = [experiment("product", ["early", "late"]), turned | {"shapes": [16, {"m": 3, "n": 5}]}]
    local = Project(folder, run="local", kernel_dirs=["kernels"], experiments=experiments)
    local.measure()

    classes = [
        {"name": "one", "partition": "first", "threads": 1, "setup": "export MARK='job of one'"},
        {
            "name": "two",
            "partition": "second",
            "threads": 1,
            "setup": "export MARK='job of two'",
            "exclusive": False,
        },
    ]
    nodes = {"node_classes": classes, "cpu_nodes": {"partition": "second", "threads": 2}}
    project = Project(folder, **local.config | nodes | {"run": "on a cluster"})
    result = SimpleNamespace(local=local, project=project, addresses=set(), kept={})
    earlier_jobs = len(slurm.jobs())
    with (folder / "printed").open("w") as printed:
        command = project.command(*PROFILE, *WITHOUT_ACCOUNTING)
        run = subprocess.Popen(command, cwd=folder, env=slurm.environment, stdout=printed, stderr=printed)

    def next_waiting_job():
        assert run.poll() is None, (folder / "printed").read_text()
        marks = [mark for mark in folder.glob("job of *") if mark.read_text().isdigit()]
        return marks and marks[0]

    try:
        for _ in classes:
            mark = wait_until(next_waiting_job)
            result.addresses |= slurm.listening_addresses()
            result.kept |= {file: file.read_bytes() for file in project.results.glob("state/rows/*.json")}
            if mark.name == "job of one":
                slurm.call("scancel", mark.read_text())
            else:
                slurm.call("sbatch", "--partition=urgent", "--exclusive", "--mem=1", "--wrap=true")
            mark.write_text("stopped")
        assert run.wait(400) == 0, (folder / "printed").read_text()
    finally:
        run.kill()
        run.wait()
    result.printed = (folder / "printed").read_text()
    result.jobs = [job for job in slurm.jobs()[earlier_jobs:] if job["Partition"] != "urgent"]
    return result


def jobs_of(disturbed, rule, partition):
    return [
        job for job in disturbed.jobs if (job["Comment"].split("_")[1], job["Partition"]) == (rule, partition)
    ]


def test_each_node_class_has_the_cases_and_statuses_of_a_local_run(disturbed):
    def cases(rows):
        return [[row[column] for column in CASE_AND_STATUS] for row in rows]

    assert [row["status"] for row in disturbed.local.rows()] == ["ok", "ok", "ok", "unsupported"]
    for node_class in ("one", "two"):
        assert cases(disturbed.project.rows(node_class=node_class)) == cases(disturbed.local.rows())
    assert {row["threads"] for row in disturbed.project.rows()} == {"1"}
    assert disturbed.project.manifest()["inputs"].items() >= disturbed.local.manifest()["inputs"].items()
    assert list(disturbed.project.manifest()["nodes"]) == ["one", "two"]
    assert (disturbed.project.folder / "report/on a cluster/index.html").is_file()


@pytest.mark.parametrize(("partition", "fate"), [("first", "CANCELLED"), ("second", "PREEMPTED")])
def test_stopped_job_is_retried_with_twice_the_memory_and_time(disturbed, partition, fate):
    stopped, retry = jobs_of(disturbed, "benchmark", partition)
    assert (stopped["JobState"], retry["JobState"]) == (fate, "COMPLETED")
    megabytes = [int(job["MinMemoryNode"].removesuffix("M")) for job in (stopped, retry)]
    assert megabytes[1] == pytest.approx(2 * megabytes[0], abs=1)
    minutes = [int(job["TimeLimit"].split(":")[1]) for job in (stopped, retry)]
    assert minutes[1] == pytest.approx(2 * minutes[0], abs=1)


def test_rows_that_were_finished_before_are_kept(disturbed):
    assert len(disturbed.kept) >= 2
    assert all(file.read_bytes() == content for file, content in disturbed.kept.items())


def test_all_heavy_work_is_submitted_and_the_inputs_are_made_once_on_the_cpu_nodes(disturbed):
    rules = sorted(job["Comment"].split("_")[1] for job in disturbed.jobs)
    assert rules == ["benchmark"] * 4 + ["plan"] * 2 + ["prepare", "report"]
    [prepare], [report] = (jobs_of(disturbed, rule, "second") for rule in ("prepare", "report"))
    assert prepare["CPUs/Task"] == report["CPUs/Task"] == "2"


def test_timed_jobs_have_their_node_to_themselves_unless_the_class_says_otherwise(disturbed):
    for rule in ("plan", "benchmark"):
        assert {job["OverSubscribe"] for job in jobs_of(disturbed, rule, "first")} == {"NO"}
        assert {job["OverSubscribe"] for job in jobs_of(disturbed, rule, "second")} == {"OK"}


def test_second_run_submits_nothing(disturbed, slurm):
    assert (
        "Nothing to be done"
        in disturbed.project.run(*PROFILE, *WITHOUT_ACCOUNTING, env=slurm.environment).printed
    )


def test_cluster_listens_on_loopback_alone(disturbed):
    assert disturbed.addresses == {"127.0.0.1"}


@pytest.mark.parametrize(
    ("gpu", "gpus", "granted"),
    [("any", 2, "gpu:2"), ("a100", 1, "gpu:a100:1"), ("h100-80gb", 1, "gpu:h100-80gb:1")],
)
def test_sbatch_understands_the_request_for_gpus(slurm, gpu, gpus, granted):
    from snakemake.iocontainers import ResourceList
    from snakemake_executor_plugin_slurm.submit_string import get_submit_command
    from snakemake_executor_plugin_slurm.utils import set_gres_string
    from snakemake_executor_plugin_slurm.validation import validate_slurm_extra

    nodes = NodeClass(gpu=gpu, gpus=gpus, constraint="wide", extra="--hold")
    resources = {name: value for name, value in resources_of(nodes, Demand(60, 10**9), 1).items() if value}
    job = SimpleNamespace(resources=ResourceList(fromdict=resources), threads=1)
    validate_slurm_extra(job)
    fixed = dict.fromkeys(("account", "partition", "workdir"), "")
    fixed |= {"run_uuid": "request", "comment_str": "request", "slurm_logfile": "/dev/null"}
    job_id = slurm.call(
        *shlex.split(get_submit_command(job, fixed) + set_gres_string(job)), "--wrap=true"
    ).strip()
    held = slurm.jobs()[-1]
    slurm.call("scancel", job_id)
    assert held["TresPerNode"].endswith(granted)
    assert (held["Features"], held["CPUs/Task"], held["OverSubscribe"]) == ("wide", "4", "NO")


@pytest.mark.skipif(
    any(Path("/dev").glob("nvidia[0-9]*")) or Path("/dev/dri").exists(), reason="there is a GPU here"
)
def test_class_that_asks_for_a_gpu_and_finds_none_is_an_error_with_the_fix(slurm, tmp_path):
    nodes = {
        "node_classes": [{"name": "big", "partition": "first", "gpu": "a100", "devices": ["cuda", "cpu"]}]
    }
    project = Project(tmp_path, experiments=[experiment("x", ["numpy"])], **nodes)
    command = project.command(*PROFILE, *WITHOUT_ACCOUNTING, "--retries", "0")
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=tmp_path, env=slurm.environment, **output) as run:
        told = next((line for line in run.stdout if line.startswith("matmark: ")), "")
        run.kill()  # the plugin would sleep for 20 s more
    assert "the node class 'big' asks for a GPU, but its job on" in told
    assert "make env CUDA=13" in told
    assert slurm.jobs()[-1]["JobState"] == "FAILED"
    assert not list(project.results.glob("state/plans/**/*.json"))
