"""The rule `qualify`: which rows it takes, and what becomes of its verdicts."""

from dataclasses import replace

from made_up_nodes import gpu_node
from matmark.config.load import load_config
from matmark.files import read_json
from matmark.pipeline.folder import RunFolder
from matmark.pipeline.qualifying import rows_to_qualify
from matmark.pipeline.records import Plan, Verdicts
from matmark.pipeline.rows import rows_of
from matmark.pipeline.seals import write_sealed
from runs import Project, experiment, write_c_kernel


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
