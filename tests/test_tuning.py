"""Searching a variant's parameters."""

import math

import pytest

from matmark.catalog.descriptors import load_variant
from matmark.measure.bench import Bench, Settings, Trial
from matmark.measure.search import search
from matmark.measure.tuning import measure_tuned
from runs import Project, experiment, write_c_kernel
from support import device_of, make_case

LOGGED = 'FILE* log = fopen("launches", "a"); fprintf(log, "%d\\n", MODE); fclose(log);'


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MATMARK_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


def tune(descriptor, size, budget_s=60):
    with Bench(device_of("cpu"), Settings(0.02, timeout_s=2, flush_cache=False)) as bench:
        return measure_tuned(
            bench, Trial(load_variant(descriptor), make_case("gemm", "float32", size, size, size)), budget_s
        )


def modes_launched(folder):
    modes = {int(line) for line in (folder / "launches").read_text().split()}
    (folder / "launches").unlink()
    return modes


def test_search_finds_a_best_point_that_no_single_step_reaches():
    costs = {(1, 1): 5, (3, 3): 1}
    space = {"x": [1, 2, 3], "y": [1, 2, 3]}
    found = search(space, {"x": 1, "y": 1}, lambda at: costs.get((at["x"], at["y"]), math.inf), lambda: False)
    assert found == {"x": 3, "y": 3}


def test_search_without_time_tries_the_defaults_alone():
    tried = []
    assert search({"x": [1, 2]}, {"x": 2}, lambda at: tried.append(at) or 1.0, lambda: True) == {"x": 2}
    assert tried == [{"x": 2}]


def test_candidates_that_are_wrong_crash_or_hang_neither_win_nor_end_the_search(tmp_path):
    modes = "if (MODE == 1) return; if (MODE == 2) abort(); if (MODE == 3) sleep(600); if (MODE != 5) usleep(20000);"
    keys = {"params": {"MODE": 0}, "tuning": {"MODE": [0, 1, 2, 3, 4, 5]}, "requires": ["MODE != 4"]}
    descriptor = write_c_kernel(tmp_path, "modes", before=LOGGED + modes, **keys)
    outcome, params = tune(descriptor, 40)
    assert (outcome.status, params) == ("ok", {"MODE": 5})
    assert "3 tuning candidate(s) failed" in outcome.warnings[0]
    assert modes_launched(tmp_path) == {0, 1, 2, 3, 5}

    assert tune(descriptor, 50)[1] == {"MODE": 5}
    assert modes_launched(tmp_path) == {5}  # the same shape class: remembered, and measured afresh


def test_winner_is_verified_where_it_is_used_and_forgotten_when_the_source_changes(tmp_path):
    modes = "if (MODE == 0) usleep(20000); else if (m == 50) return;"
    descriptor = write_c_kernel(
        tmp_path, "modes", before=LOGGED + modes, params={"MODE": 0}, tuning={"MODE": [0, 1]}
    )
    assert tune(descriptor, 40)[1] == {"MODE": 1}
    outcome, params = tune(descriptor, 50)
    assert (outcome.status, params) == ("ok", {"MODE": 0})
    assert "were wrong at this one" in outcome.warnings[0]

    (tmp_path / "common.h").write_text((tmp_path / "common.h").read_text() + "// edited\n")
    assert tune(descriptor, 40)[1] == {"MODE": 1}


@pytest.mark.slow
def test_tune_in_an_experiment_reports_the_winners_parameters(tmp_path):
    write_c_kernel(
        tmp_path / "kernels", "mine", before="usleep(NAP);", params={"NAP": 20000}, tuning={"NAP": [20000, 0]}
    )
    experiments = [experiment("tuned", ["mine"], tune=True), experiment("plain", ["mine"])]
    project = Project(tmp_path, kernel_dirs=["kernels"], experiments=experiments)
    project.measure()
    assert [row["params"] for row in project.rows(status="ok")] == ['{"NAP": 0}', '{"NAP": 20000}']
