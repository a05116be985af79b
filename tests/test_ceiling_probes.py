"""The probes do all the work that they are credited with, and a run gets those that it needs."""

import re
import shutil
from dataclasses import replace
from types import SimpleNamespace

import pytest

from matmark.backends.cuda.compiler import compile_kernel, nvrtc_version
from matmark.catalog.ceilings import UNITS, ceiling_of, declared_ceilings, is_probe_of, probe_case
from matmark.catalog.descriptors import load_probes, load_variant
from matmark.catalog.device import MatrixShape
from matmark.config.load import load_config
from matmark.errors import InputError, Unavailable
from matmark.files import read_json
from matmark.measure.bench import Trial
from matmark.pipeline.ceilings import probe_rows
from matmark.pipeline.folder import RunFolder
from matmark.pipeline.planning import Planner
from matmark.pipeline.records import Node, Plan, Request
from matmark.pipeline.rows import rows_of
from matmark.problems.case import Problem
from matmark.results.csv_files import read_rows, write_rows
from matmark.results.row import CEILING_COLUMNS
from matmark.steps import check
from runs import ROOT, Project, experiment, write_c_kernel
from support import EVERY_BACKEND, builtin_variants, device_of, make_case
from test_cuda_compile import made_up_gpu, passes_of

PROBES = load_probes()


def probe(backend, name):
    return next(each for each in PROBES if (each.backend, each.name) == (backend, name))


def small_case(unit, device):
    case = probe_case(unit, device, 1)
    if device.kind != "cpu" and unit.op == "peak":
        return case
    sizes = {"m": 384, "alpha": 16} if unit.engine == "vector" else {"m": 16, "n": 32, "alpha": 16}
    return replace(case, problem=replace(case.problem, **(sizes if unit.op == "peak" else {"m": 8})))


@pytest.mark.parametrize("backend", EVERY_BACKEND)
def test_every_probe_is_right(bench_for, backend):
    bench, statuses = bench_for(backend), {}
    for name, unit in UNITS.items():
        for variant in (each for each in PROBES if each.backend == backend and is_probe_of(each, unit)):
            outcome = bench.check(Trial(variant, small_case(unit, bench.device)))
            assert outcome.status in ("ok", "unsupported"), (name, outcome.reason)
            statuses[name] = outcome.status
    assert {statuses[name] for name in ("memory_read", "vector_uint32", "vector_float32")} == {"ok"}


@pytest.mark.parametrize(
    ("unit", "honest", "lazy"),
    [
        ("vector_float32", "repeat < repeats", "repeat < repeats - repeats / 50"),
        ("vector_uint32", "repeat < repeats", "repeat < repeats - 1"),
        ("memory_read", "column < n", "column < n - 1"),
    ],
)
def test_probe_that_skips_work_is_wrong(bench_for, tmp_path, unit, honest, lazy):
    bench, variant = bench_for("cpu"), probe("cpu", unit.replace("memory_", "").partition("_")[0])
    shutil.copy(variant.descriptor, tmp_path)
    text = (variant.descriptor.parent / variant.source).read_text()
    (tmp_path / variant.source).write_text(text.replace(honest, lazy))
    case = probe_case(UNITS[unit], bench.device, 1)
    if unit == "memory_read":
        case = make_case("read", "uint32", 8, 64)
    elif unit == "vector_float32":  # so long a sum that the bound on its rounding would hide the gap
        case = replace(case, problem=replace(case.problem, m=6, alpha=2**18))
    planted = replace(variant, descriptor=tmp_path / variant.descriptor.name)
    assert [bench.check(Trial(each, case)).status for each in (variant, planted)] == ["ok", "wrong"]


def test_a_probes_work_counts_each_repeat_and_each_byte_once():
    assert Problem("peak", "float32", 3, 5, 7, "rcr", 11).work == 2310
    assert Problem("read", "uint32", 3, 5).work == 60


@pytest.mark.parametrize("capability", [80, 90])
def test_cuda_probes_compile_without_warnings_or_spills(capability):
    try:
        nvrtc_version()
    except Unavailable as error:
        pytest.skip(str(error))
    for unit in UNITS.values():
        for variant in (each for each in PROBES if each.backend == "cuda" and is_probe_of(each, unit)):
            [only] = passes_of(variant, probe_case(unit, made_up_gpu(capability), 1).problem, capability)
            log = compile_kernel(only.source, only.entry, only.defines, capability).log
            assert re.search(r"\b0 bytes spill stores", log), log
            assert not re.search("warning|Potential Performance Loss", log), log


@pytest.mark.parametrize(
    ("backend", "name", "dtype", "side", "expected"),
    [
        ("cuda", "warp_tiled", "float32", 4096, ("vector_float32", 1)),
        ("cuda", "cupy", "int32", 4096, ("vector_uint32", 1)),
        ("cuda", "tensor", "uint32", 1024, ("matrix_uint8", 10)),
        ("cuda", "tensor", "uint32", 4096, ("matrix_uint8", 10 * 7 / 8)),
        ("cuda", "tensor", "uint32", 8192, ("matrix_uint8", 10 * 49 / 64)),
        ("cuda", "residues", "uint64", 8192, ("matrix_uint8", 18 * 7 / 8)),
        ("cuda", "residues", "float64", 4096, ("matrix_uint8", 14)),
        ("cuda", "cublas_limbs", "uint64", 4096, ("matrix_uint8", 36)),
        ("cuda", "tensor_double", "float64", 4096, ("matrix_float64", 1)),
        ("cuda", "tensor_split", "float32", 4096, ("matrix_float16", 3)),
        ("cuda", "tensor_half", "bfloat16", 4096, ("matrix_bfloat16", 1)),
        ("cuda", "cublas", "float32", 4096, ("vector_float32", 1)),
        ("cuda", "cublas", "float64", 4096, ("matrix_float64", 1)),
        ("cuda", "cublas_tf32", "float32", 4096, ("matrix_tf32", 1)),
        ("vulkan", "cooperative", "int32", 4096, ("matrix_uint8", 10)),
        ("vulkan", "cooperative_split", "float32", 4096, ("matrix_float16", 3)),
        ("cpu", "packed", "float16", 4096, ("vector_float32", 1)),
        ("cpu", "numpy_limbs", "uint32", 4096, ("vector_float64", 2)),
    ],
)
def test_variant_is_bound_by_the_unit_that_it_multiplies_on(backend, name, dtype, side, expected):
    [variant] = [
        x for x in builtin_variants() if (x.backend, x.name) == (backend, name) and x.serves("gemm", dtype)
    ]
    problem, device = Problem("gemm", dtype, side, side, side), made_up_gpu(90)
    bound = ceiling_of(
        declared_ceilings(variant, dtype), problem, device, variant.default_params(problem, device)
    )
    assert (bound.unit, bound.products) == expected


@pytest.mark.parametrize("keys", [{"engine": "matrix"}, {"ceiling": [{"unit": "none"}]}])
def test_users_kernel_on_an_unknown_unit_has_no_bound(tmp_path, keys):
    bounds = declared_ceilings(load_variant(write_c_kernel(tmp_path, "mine", **keys)), "float32")
    assert ceiling_of(bounds, Problem("gemm", "float32", 8, 8, 8), made_up_gpu(90), {}) is None


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"op": "peak"}, "op: only built-in probes"),
        ({"ceiling": [{"unit": "matrix_flaot16"}]}, r"ceiling\[0\].unit: .*Did you mean 'matrix_float16'"),
        ({"ceiling": [{"unit": "none", "when": "FAST"}]}, r"ceiling\[0\]: 'FAST' is no size or parameter"),
    ],
)
def test_bad_declaration_is_refused(tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        load_variant(write_c_kernel(tmp_path, "mine", **keys))


def test_each_api_probes_the_arithmetic_in_use_and_the_first_its_memory():
    cuda = replace(made_up_gpu(90), uuid="ab" * 16)
    vulkan = replace(cuda, backend="vulkan", matrix_shapes=(MatrixShape("float16", 16, 16, 16),))
    software = replace(cuda, backend="opencl", kind="cpu", uuid="")
    node = Node("", "", "", 2, {}, [cuda, software, vulkan, device_of("cpu")], {})
    entries = [
        experiment("x", ["tensor_split"]),
        experiment("y", ["naive"], dtype="uint32", backends=["opencl"]),
    ]
    config, catalog = load_config({"experiments": entries})
    rows = [
        row
        for each in config.experiments
        for device in node.devices
        for row in rows_of(each, catalog, "local", device, 2, config.settings)
    ]
    assert {(row.device_id, row.variant) for row in probe_rows(rows, config, catalog, node, "local")} == {
        *(("cuda:0", "memory_read"), ("cuda:0", "matrix_float16"), ("vulkan:0", "matrix_float16")),
        *(("cpu:0", "memory_read"), ("cpu:0", "vector_uint32")),
    }


def test_run_probes_what_it_needs_and_a_later_part_only_what_is_new(tmp_path, monkeypatch):
    entries = [experiment("floats", ["numpy"]), experiment("words", ["numpy_limbs"], dtype="uint32")]
    project = Project(tmp_path, experiments=entries, ceilings=True)
    project.measure("--config", "only=floats")
    probed = [(row["ceiling"], row["status"]) for row in project.rows("ceilings.csv")]
    assert probed == [("memory_read", "ok"), ("vector_float32", "ok")]
    assert (project.row()["bound_by"], project.row()["products"]) == ("vector_float32", "1")

    monkeypatch.chdir(tmp_path)
    folder, (config, _) = RunFolder(project.results), load_config(project.config | {"only": "words"})
    node = read_json(folder.latest_plan("local"), Plan).node
    plan = Planner(Request(config, 2, False, "", None, False), node, "local", folder).plan()
    assert len(plan.ceilings) == 3
    assert [row.variant for row in plan.rows_of("cpu0") if row.role == "probe"] == ["vector_float64"]


def test_condition_that_divides_by_zero_costs_its_own_row(tmp_path):
    write_c_kernel(tmp_path, "mine", ceiling=[{"unit": "none", "when": "m % (k // 64) == 0"}])
    config, catalog = load_config(
        {"kernel_dirs": [str(tmp_path)], "experiments": [experiment("x", ["mine"], [32, 64])]}
    )
    small, large = rows_of(config.experiments[0], catalog, "local", device_of("cpu"), 1, config.settings)
    assert (small.settled.status, large.settled) == ("build_error", None)
    assert "ceiling: at 32×32×32, 'm % (k // 64) == 0' divides by zero" in small.settled.reason


def test_probe_without_room_for_its_output_is_turned_down(tmp_path, monkeypatch):
    config, _ = load_config({"experiments": [experiment("x", ["tiled"], op="transpose")]})
    node, folder = Node("", "", "", 1, {}, [device_of("cpu")], {}), RunFolder(tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**7))
    plan = Planner(Request(config, 1, False, "", None, False), node, "local", folder).plan()
    assert [row.settled and row.settled.status for row in (*plan.rows, *plan.ceilings)] == [
        None,
        "unsupported",
    ]


def test_failed_probe_fails_the_run(tmp_path, capsys):
    [row, *_] = read_rows(ROOT / "tests/released_run/summary.csv")
    write_rows(tmp_path / "summary.csv", [row])
    probe = replace(row, variant="memory_read", device_id="cpu:0", status="wrong", reason="at B[0]")
    write_rows(tmp_path / "ceilings.csv", [probe], CEILING_COLUMNS)
    assert check.main(tmp_path / "summary.csv", tmp_path / "passed") == 1
    assert "memory_read on cpu:0: wrong" in capsys.readouterr().out
