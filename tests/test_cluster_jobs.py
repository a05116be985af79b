"""Node classes in the config, and the jobs that they lead to."""

import subprocess
import sys
from dataclasses import replace

import pytest

from made_up_nodes import gpu_node
from matmark.cluster.resources import Demand, resources_of, set_up_prefix
from matmark.config.load import load_config, with_nodes_file
from matmark.config.nodes import NodeClass, nodes_file_of_profile
from matmark.errors import InputError
from matmark.paths import PACKAGE
from matmark.pipeline.jobs import bundles_of, make_jobs
from matmark.pipeline.rows import rows_of
from runs import ROOT, Project, experiment

SLURM = ROOT / "config/profiles/slurm"
CLASS = {"name": "big", "partition": "gpu", "gpu": "h200"}


@pytest.mark.parametrize(
    ("entries", "told"),
    [
        ([CLASS, CLASS], r"node_classes\[1\].name: 'big' is used twice"),
        ([{"name": "local"}], "'local' stands for this machine"),
        ([{"name": "../up"}], "is not a class's name"),
        ([CLASS | {"partiton": "x"}], "Did you mean 'partition'"),
        ([CLASS | {"gpu": 2}], "The count goes in `gpus`"),
        ([{"name": "x", "gpus": 2}], r"node_classes\[0\].gpu: this key is missing"),
        ([CLASS | {"threads": 0}], "threads: 0 is not a count"),
        ([CLASS | {"extra": "--reservation='mine"}], r"node_classes\[0\].extra: .*quot"),
    ],
)
def test_bad_node_class_is_refused_with_its_key(entries, told):
    with pytest.raises(InputError, match=told):
        load_config({"node_classes": entries})


def test_profile_supplies_the_nodes_that_the_config_does_not_list(tmp_path):
    file = nodes_file_of_profile(["--cores", "2", f"--profile={SLURM}", "--configfile", "mine.yaml"])
    shipped = load_config(with_nodes_file({"account": "1234", "node_classes": []}, file))[0].cluster
    assert shipped.classes == {"gpu": NodeClass("gpu", "gpu", "1234", "any")}
    assert shipped.cpu_nodes == NodeClass(partition="cpu", account="1234", exclusive=False)
    assert list(load_config(with_nodes_file({"node_classes": [CLASS]}, file))[0].cluster.classes) == ["big"]
    assert nodes_file_of_profile(["--profile", str(ROOT / "config/profiles/local")]) is None

    (tmp_path / "nodes.yaml").write_text("node_classes: [{gpu: a100}]")
    with pytest.raises(InputError, match=r"nodes.yaml: node_classes\[0\].name: this key is missing"):
        with_nodes_file({}, tmp_path / "nodes.yaml")


def jobs_for(given):
    """On a node with a GPU under all three APIs, and with every launch as slow as the budget allows."""
    (config, catalog), node = load_config(given | {"node_classes": [CLASS]}), gpu_node()
    rows = [
        replace(row, predicted_s=config.budget_s)
        for device in node.devices
        for each in config.experiments
        for row in rows_of(each, catalog, "big", device, node.threads, config.settings)
        if row.settled is None
    ]
    return config, rows, list(make_jobs(rows, config, config.cluster.classes["big"]).values())


def test_default_config_submits_at_most_30_jobs_for_a_node_class():
    config, rows, jobs = jobs_for({})
    assert {row.device_id for row in rows} == {"cuda:0", "opencl:0", "vulkan:0", "cpu:0"}
    assert [row_id for job in jobs for row_id in job.row_ids] == [row.id for row in rows]
    assert all(job.bundles for job in jobs)
    assert len(["plan", *bundles_of(config), *jobs, "report"]) <= 30


def test_larger_case_asks_for_more_and_has_its_inputs_made_by_a_job_of_its_own():
    experiments = [experiment(f"x{side}", ["cublas"], [side]) for side in (64, 128, 16384)]
    [small], [large] = (jobs_for({"experiments": [experiments[at]]})[2] for at in (0, 2))
    assert large.demand.memory_bytes - small.demand.memory_bytes > 3 * 4 * 16384**2
    assert large.demand.seconds > small.demand.seconds
    config, _ = load_config({"experiments": experiments, "node_classes": [CLASS]})
    sides = [sorted(case.problem.m for case in each.cases.values()) for each in bundles_of(config).values()]
    assert sides == [[64, 128], [16384]]


def test_hundred_small_cases_share_one_job_on_this_machine_too():
    config, _ = load_config({"experiments": [experiment("x", ["numpy"], [*range(29, 129), 4096, 4097])]})
    bundles = bundles_of(config, cores=16).values()
    assert [len(each.cases) for each in bundles] == [100, 1, 1]
    assert [each.threads for each in bundles][1:] == [8, 8]


def test_case_that_is_most_of_the_work_gets_all_cores():
    config, _ = load_config({"experiments": [experiment("x", ["numpy"], [64, 8192])]})
    assert [each.threads for each in bundles_of(config, cores=16).values()] == [1, 16]


def test_reference_of_more_limbs_gets_more_of_the_cores():
    floats = experiment("floats", ["numpy"], range(4000, 4024))
    modular = experiment("modular", ["numpy_limbs"], [4000], dtype="uint64", modulus=2**64 - 59)
    *of_floats, of_modular = bundles_of(load_config({"experiments": [floats, modular]})[0], cores=16).values()
    assert of_modular.threads >= 2 * max(each.threads for each in of_floats)


def test_all_experiments_on_a_device_share_a_job_on_this_machine():
    entries = [experiment(f"x{at}", ["numpy"]) for at in range(3)]
    (config, catalog), cpu = load_config({"experiments": entries}), gpu_node().device("cpu:0")
    rows = [
        row for each in config.experiments for row in rows_of(each, catalog, "local", cpu, 1, config.settings)
    ]
    assert [len(job.row_ids) for job in make_jobs(rows, config, None).values()] == [3]


def test_retries_grow_up_to_what_the_nodes_have():
    def asked(nodes, demand):
        attempts = [resources_of(nodes, demand, attempt) for attempt in (1, 2, 3)]
        return [(each["runtime"], each["mem_mb"]) for each in attempts]

    demand = Demand(seconds=450, memory_bytes=3000 << 20)
    assert asked(NodeClass(), demand) == [(20, 3000), (40, 6000), (80, 12000)]
    assert asked(NodeClass(max_minutes=60), replace(demand, node_memory_bytes=10000 << 20))[2] == (60, 9000)
    assert asked(NodeClass(max_memory_gb=4), demand)[1] == (40, 3815)


def test_node_classes_are_not_measured_on_the_login_node(tmp_path):
    project = Project(tmp_path, experiments=[experiment("x", ["numpy"])], node_classes=[CLASS])
    assert "Add --profile" in project.run("--profile", str(ROOT / "config/profiles/local"), code=2).printed
    assert not project.results.exists()


def test_module_that_a_remote_job_loads_with_the_snakefile_is_light():
    code = "import sys, matmark.cluster.resources, matmark.pipeline.remote; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=PACKAGE.parent).returncode == 0


def test_failing_set_up_line_stops_the_job_and_is_named(tmp_path):
    command = f"{set_up_prefix(NodeClass(setup='false'))} touch ran"
    done = subprocess.run(["bash", "-c", command], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, list(tmp_path.iterdir())) == (1, [])
    assert "the set-up line failed" in done.stderr
