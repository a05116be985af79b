"""The variant `auto` is what the library's functions run."""

import json
from dataclasses import replace

import numpy as np
import pytest

import matmark
from matmark.api import runners
from matmark.catalog.auto import auto_variants, chosen_for
from matmark.catalog.descriptors import load_catalog
from matmark.problems.case import Problem
from matmark.results.ratios import standing
from matmark.results.run import load_run
from runs import Project, experiment, write_c_kernel
from support import builtin_variants, device_of


@pytest.mark.parametrize(("backend", "dtype"), [("cpu", "uint32"), ("cpu", "uint64"), ("vulkan", "float32")])
def test_choice_is_the_variant_that_a_call_loads(monkeypatch, backend, dtype):
    device, loaded, recipe_of = device_of(backend), [], runners.choice.recipe_of
    problem = Problem("gemm", dtype, 67, 71, 73)
    variant, obstacle = chosen_for(problem, device, builtin_variants())
    monkeypatch.setattr(
        runners.choice, "recipe_of", lambda each, *rest: loaded.append(each) or recipe_of(each, *rest)
    )
    matmark.gemm(np.ones((67, 73), dtype), np.ones((73, 71), dtype), device=device.id)
    assert (loaded[-1], obstacle) == (variant, "")


def test_case_that_the_library_would_widen_is_not_passed_off_as_one_launch():
    gpu = replace(device_of("vulkan"), kind="discrete")
    assert (
        "converts these operands to uint32"
        in chosen_for(Problem("gemm", "uint8", 512, 512, 512), gpu, builtin_variants())[1]
    )


def test_users_variant_of_that_name_keeps_it(tmp_path):
    write_c_kernel(tmp_path, "auto")
    assert auto_variants(load_catalog([tmp_path])) == []


def test_rows_name_the_choice_and_lead_the_report(tmp_path):
    dtypes = ["float32", "uint32"]
    project = Project(
        tmp_path, experiments=[experiment("mine", ["auto", "tiled", "numpy"], [64], dtype=dtypes)]
    )
    project.measure()
    rows = project.rows(variant="auto", role="own", status="ok")
    choices = [json.loads(row["params"])["choice"] for row in rows]
    assert choices[0] == "numpy"
    assert choices[1] in {each.name for each in builtin_variants() if each.role == "own"} - {"naive", "tiled"}
    run = load_run(project.results)
    hindsight = [replace(row, median_s=1e-9) if row.variant == "tiled" else row for row in run.rows]
    assert {row.variant for row in standing(run, hindsight).winners} == {"auto"}
