"""Work on several GPUs at once, ahead of the benchmarks: the rule `qualify`, and the predictions."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, contextmanager
from dataclasses import replace

import pytest

from made_up_nodes import gpu_node
from matmark.config.load import load_config
from matmark.errors import DeviceError, Unavailable
from matmark.files import read_json
from matmark.measure.bench import Bench, Settings
from matmark.measure.isolation import Timeout
from matmark.measure.outcome import Outcome
from matmark.pipeline import building
from matmark.pipeline.folder import RunFolder
from matmark.pipeline.planning import Planner
from matmark.pipeline.qualifying import qualify, rows_to_qualify
from matmark.pipeline.records import Plan, Request, Verdicts
from matmark.pipeline.rows import rows_of
from matmark.pipeline.seals import write_sealed
from runs import Project, experiment, write_c_kernel
from support import builtin_variants


def rows_on(node, *experiments):
    config, catalog = load_config({"experiments": list(experiments)})
    return [
        row
        for device in node.devices
        for each in config.experiments
        for row in rows_of(each, catalog, "local", device, 4, config.settings)
        if not row.settled
    ]


def test_only_the_untuned_built_in_kernels_of_gpus_go_ahead():
    node = gpu_node()
    mine, tuned, *rest = rows_on(node, experiment("x", ["naive", "coalesced", "tiled", "register_tiled"]))
    rows = [replace(mine, role="user"), replace(tuned, tune_s=1.0), *rest]
    assert {row.device_id for row in rest} == {"cuda:0", "opencl:0", "vulkan:0", "cpu:0"}
    assert rows_to_qualify(rows, node) == [row.id for row in rest if row.device_id != "cpu:0"]


def test_few_kernels_are_left_to_their_benchmarks_however_many_their_shapes():
    node = gpu_node()
    assert rows_to_qualify(rows_on(node, experiment("x", ["tiled"], range(48, 68))), node) == []


def test_fault_that_is_seen_ahead_counts_and_a_killed_suite_runs_again(tmp_path):
    def once(name):
        return f'if (m != 48 && access("{name}", F_OK) && !fclose(fopen("{name}", "w")))'

    write_c_kernel(tmp_path / "kernels", "a_rarely_wrong", after=f"{once('erred')} c[0] += 1;")
    write_c_kernel(tmp_path / "kernels", "b_killed", before=f'{once("died")} system("kill -9 $PPID");')
    write_c_kernel(tmp_path / "kernels", "c_right")
    names = ["a_rarely_wrong", "b_killed", "c_right"]
    project = Project(tmp_path, kernel_dirs=["kernels"], experiments=[experiment("x", names)])
    folder = RunFolder(project.results)
    project.run("--", "results/test/state/plans/local/plan.json")
    plan = read_json(folder.plan("local"), Plan)
    assert plan.qualified_ahead == []
    write_sealed(folder.plan("local"), replace(plan, qualified_ahead=[row.id for row in plan.rows]))

    assert project.measure().jobs("qualify") == 1
    ahead = read_json(folder.verdicts("local"), Verdicts).of_rows
    assert {row.variant: ahead[row.id].status for row in plan.rows if row.id in ahead} == {
        "a_rarely_wrong": "wrong",
        "c_right": "ok",
    }
    assert [row["status"] for row in project.rows()] == ["wrong", "ok", "ok"]
    assert project.measure().jobs("qualify") == 0


def test_verdict_on_a_kernel_that_was_edited_since_the_plan_is_not_kept(tmp_path):
    write_c_kernel(tmp_path / "kernels", "mine", after="if (m != 48) c[0] += 1;")
    project = Project(tmp_path, kernel_dirs=["kernels"], experiments=[experiment("x", ["mine"])])
    folder = RunFolder(project.results)
    project.run("--", "results/test/state/plans/local/plan.json")
    plan = read_json(folder.plan("local"), Plan)
    with chdir(tmp_path):
        assert [each.status for each in qualify(plan.rows, plan.node, Settings()).values()] == ["wrong"]
        write_c_kernel(tmp_path / "kernels", "mine")
        assert qualify(plan.rows, plan.node, Settings()) == {}


@pytest.mark.parametrize(
    "fault", [Unavailable("gone"), OSError("full"), Outcome("crashed"), Outcome("build_error")], ids=repr
)
def test_one_devices_trouble_leaves_its_rows_to_their_benchmark_and_costs_no_other(monkeypatch, fault):
    def verdict_on(bench, trial):
        if bench.device.backend == "vulkan" and isinstance(fault, Exception):
            raise fault
        return fault if bench.device.backend == "vulkan" else Outcome("ok")

    monkeypatch.setattr(Bench, "verdict_on", verdict_on)
    rows = rows_on(node := gpu_node(), experiment("x", ["naive", "tiled"]))
    assert set(qualify(rows, node, Settings())) == {row.id for row in rows if row.device_id != "vulkan:0"}


@pytest.mark.parametrize(("error", "tries"), [(DeviceError("busy"), 2), (Timeout("hung"), 1)])
def test_prediction_that_the_driver_refused_is_tried_again_and_a_hang_is_not(
    tmp_path, monkeypatch, error, tries
):
    first_squares = []

    def time_once(bench, trial):
        if bench.device.backend == "opencl" and trial.case.problem.m == 128:
            first_squares.append(trial)
            if len(first_squares) == 1:
                raise error
        return trial.case.problem.work / 1e6

    monkeypatch.setattr(Bench, "time_once", time_once)
    monkeypatch.setattr("matmark.pipeline.planning.build_ahead", lambda *arguments: arguments[-1]())
    config, _ = load_config({"ceilings": False, "experiments": [experiment("x", ["naive"], [1024])]})
    request = Request(config, 2, False, "", "", False, "", 0.0)
    rows = Planner(request, gpu_node(), "local", RunFolder(tmp_path)).plan().rows
    assert len(first_squares) == tries
    assert [row.device_id for row in rows if not row.settled] == ["opencl:0"] * (tries == 1)


def test_predictions_begin_once_their_own_kernels_are_built_and_nothing_is_built_twice(monkeypatch):
    device, events = gpu_node().device("vulkan:0"), []
    rows = [
        row
        for row in rows_on(gpu_node(), experiment("x", ["warp_tiled"], [4096]))
        if row.device_id == device.id
    ]
    variants = {str(each.descriptor): each for each in builtin_variants()}

    @contextmanager
    def builders(*_):
        yield lambda passes: (events.append((x.source, str(x.defines), x.block)) for x in passes)

    monkeypatch.setattr(building, "_builders", builders)
    building.build_ahead(rows, variants, device, 2, 5.0, lambda: events.append("predict"))
    assert 0 < events.index("predict") < len(events) - 1
    assert len(set(events)) == len(events)


def test_error_in_a_prediction_cancels_the_builds_that_have_not_begun(monkeypatch):
    def slow_build(*_):
        time.sleep(0.02)
        built.append(None)

    built = []
    monkeypatch.setattr(building, "ProcessPoolExecutor", lambda *_: ThreadPoolExecutor(1))
    monkeypatch.setattr(building, "_try_building", slow_build)
    with pytest.raises(OSError, match="full"), building._builders(gpu_node().device("cuda:0"), 1) as start:
        start([None] * 500)
        raise OSError("full")
    assert len(built) < 250
