"""What an edit reruns, and what it must leave alone."""

import shutil

import pytest

from runs import ROOT, Project, experiment, write_c_kernel


@pytest.fixture
def project(tmp_path):
    write_c_kernel(tmp_path / "kernels", "first")
    write_c_kernel(tmp_path / "kernels" / "apart", "second")
    experiments = [experiment("one", ["first", "second"]), experiment("two", ["second"])]
    return Project(tmp_path, kernel_dirs=["kernels"], experiments=experiments)


def measured(project):
    """A row that is measured again has other samples."""
    columns = ("median_s", "first_launch_s", "measured_at")
    return {(row["experiment"], row["variant"]): [row[key] for key in columns] for row in project.rows()}


def changed_by(project, *options):
    before = measured(project)
    finished = project.measure(*options)
    after = measured(project)
    assert set(before) <= set(after)
    return {key for key in after if after[key] != before.get(key)}, finished


def append(path, text):
    path.write_text(path.read_text() + text)


def test_edit_reruns_only_what_it_touches(project):
    project.measure()
    kernels = project.folder / "kernels"
    for edited in (kernels / "first.c", kernels / "common.h"):
        append(edited, "// edited\n")
        changed, finished = changed_by(project)
        assert changed == {("one", "first")}
        assert [finished.jobs(rule) for rule in ("benchmark", "prepare")] == [1, 0]

    project.config["experiments"].append(experiment("three", ["first"], [20]))
    changed, finished = changed_by(project)
    assert (changed, finished.jobs("benchmark")) == ({("three", "first")}, 1)

    changed, _ = changed_by(project, "--forcerun", "benchmark")
    assert changed == set(measured(project))


@pytest.mark.slow
def test_only_measures_one_experiment_and_the_others_rows_stay(project):
    project.measure("--config", "only=one")
    assert {row["experiment"] for row in project.rows()} == {"one"}
    append(project.folder / "kernels" / "apart" / "second.c", "// edited\n")
    project.config["experiments"][0]["shapes"] = [20]
    changed, _ = changed_by(project, "--config", "only=two")
    assert project.manifest()["experiments_as_measured"]["one"]["shapes"] == [48]
    assert changed == {("two", "second")}
    assert len([name for name in project.manifest()["kernel_sources"] if "second.c" in name]) == 2


@pytest.mark.slow
def test_size_is_a_run_of_its_own(project):
    project.measure("--config", "size=19", "only=two")
    project.results = project.results.with_name("test-19")
    assert [project.row()[key] for key in "mnk"] == ["19", "19", "19"]


@pytest.mark.slow
def test_editing_a_plot_reruns_the_report_and_no_benchmark(project, tmp_path_factory):
    checkout = tmp_path_factory.mktemp("checkout")
    for name in ("workflow", "config", "kernels", "shaders", "profiles", "report/templates"):
        shutil.copytree(ROOT / name, checkout / name)
    for name in ("Snakefile", "environment.yml"):
        shutil.copy(ROOT / name, checkout)
    options = ("--snakefile", str(checkout / "Snakefile"))
    project.run(*options)
    append(checkout / "workflow/scripts/matmark/report/__init__.py", "# edited\n")
    finished = project.run(*options)
    assert [finished.jobs(rule) for rule in ("report", "plan", "benchmark")] == [1, 0, 0]
