"""What users wrote for format version 1 keeps working. The files in released/ are never edited to pass."""

import hashlib
import runpy
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from matmark.catalog.descriptors import load_catalog, load_variant
from matmark.catalog.ladder import rungs_below
from matmark.measure.bench import Bench, Trial
from matmark.measure.tuning import _cache_file
from matmark.problems.case import Values
from matmark.problems.generate import generate_inputs
from runs import Project, write_c_kernel
from support import builtin_variants, device_of, make_case

RELEASED = Path(__file__).parent / "released"


def test_python_program_runs():
    runpy.run_path(str(RELEASED / "program.py"))


@pytest.mark.parametrize(
    ("name", "dtype", "options"),
    [("plain", "float32", {"layout": "crc", "alpha": 2, "beta": 3}), ("two_steps", "uint32", {"alpha": 5})],
)
def test_descriptor_and_launcher_get_a_time(bench_for, name, dtype, options):
    variant = load_variant(RELEASED / "kernels" / f"{name}.yaml")
    outcome = bench_for("cpu").measure(Trial(variant, make_case("gemm", dtype, 20, 30, 40, **options)))
    assert (outcome.status, outcome.reason) == ("ok", "")


def test_config_runs(tmp_path):
    shutil.copytree(RELEASED / "kernels", tmp_path / "kernels")
    project = Project(tmp_path, **yaml.safe_load((RELEASED / "config.yaml").read_text()))
    project.measure()
    assert [row["status"] for row in project.rows()] == ["ok"] * 8


def test_tuning_cache_is_found_under_the_name_that_it_was_given():
    made_up = {"name": "a processor", "api_version": "C", "driver_version": "1", "compute_units": 2}
    trial = Trial(
        load_variant(RELEASED / "kernels" / "plain.yaml"), make_case("gemm", "float32", 99, 64, 300)
    )
    assert _cache_file(Bench(replace(device_of("cpu"), **made_up)), trial, {}).name == "5dba52064e6a17be.json"


def test_seed_gives_the_matrices_that_it_gave():
    kinds = [("uint32", Values("full")), ("int32", Values("integers", -7, 2**31 - 1))]
    kinds += [("bfloat16", Values("normal")), ("float64", Values("uniform", -3, 1))]
    digest = hashlib.sha256()
    for dtype, values in kinds:
        for matrix in generate_inputs(make_case("gemm", dtype, 300, 2, 300, values=values, beta=1)).values():
            digest.update(matrix.tobytes())
    assert digest.hexdigest()[:16] == "fef45be6a3e30ef1"


def test_every_newer_built_in_variant_says_since_when():
    known = {
        (Path(line).parts[:-1], Path(line).stem)
        for line in (RELEASED / "descriptors.txt").read_text().split()
    }
    for each in builtin_variants():
        folder = ("shaders", each.op) if each.backend == "vulkan" else ("kernels", each.backend, each.op)
        assert (each.since is None) == ((folder, each.name) in known), each.descriptor


def test_users_kernel_keeps_a_name_that_a_newer_built_in_one_has(tmp_path):
    write_c_kernel(tmp_path, "vnni")
    catalog = load_catalog([tmp_path])
    assert [each.role for each in catalog if each.name == "vnni"] == ["user"]
    amx = next(each for each in catalog if each.name == "amx")
    assert [each.name for each in rungs_below(amx, catalog)][:2] == ["matmark_vnni", "packed"]
