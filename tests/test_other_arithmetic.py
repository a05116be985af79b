"""Our kernels and the suite on the matrix units of Ampere and RDNA 3, by models of their arithmetic."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from made_up_nodes import gpu
from matmark.catalog.descriptors import load_variant
from matmark.catalog.device import MatrixShape
from matmark.catalog.recipe import make_recipe
from matmark.measure.bench import Bench, Trial
from matmark.measure.suite import adds_exactly, fitted, suite_for
from matmark.problems.case import Problem, Values
from matmark.problems.generate import generate_inputs
from matmark.problems.reference import compute_reference
from matmark.problems.verify import tolerance_for, verify
from matrix_units import AMPERE, HOPPER, RDNA_3, cooperative_split, in_runs, tensor_split
from runs import write_c_kernel
from support import builtin, device_of, make_case

POSITIVE, WHOLE = Values("uniform", 0, 1), Values("integers", -100, 100)
HALVES = {"float16", "bfloat16", "subnormals", "VK_KHR_cooperative_matrix"}
NVIDIA = replace(
    gpu("cuda:0", 0),
    compute_capability=80,
    shared_bytes=99 << 10,
    features=frozenset({*HALVES, "matrix_fragments", "exact_matrix_sums"}),
    matrix_shapes=(MatrixShape("float16", 16, 16, 16),),
)
DEVICES = {AMPERE: NVIDIA, RDNA_3: replace(NVIDIA, features=frozenset(HALVES), subgroup_size=64)}
KERNELS = {
    "tensor_split on Ampere": ("cuda", "tensor_split", AMPERE),
    "tensor_promoted on Ampere": ("cuda", "tensor_promoted", AMPERE),
    "cooperative_split on Ampere": ("vulkan", "cooperative_split", AMPERE),
    "cooperative_half on Ampere": ("vulkan", "cooperative_half", AMPERE),
    "cooperative_split on RDNA 3": ("vulkan", "cooperative_split", RDNA_3),
    "cooperative_half on RDNA 3": ("vulkan", "cooperative_half", RDNA_3),
}


def model_of(variant, unit, problem):
    """With the depths that the launcher plans. None where it leaves the matrix units out."""
    device = replace(DEVICES[unit], backend=variant.backend)
    for each in make_recipe(variant, problem, device, variant.default_params(problem, device)).passes:
        at_once = "PROMOTES_AT_ONCE" in each.defines
        match each.source.stem:
            case "tensor_split":
                return partial(tensor_split, unit, depth=16 if at_once else 64)
            case "tensor_half":
                return partial(in_runs, unit, depth=16 if at_once else 64 * each.defines["RUN"])
            case "cooperative_split" | "direct_split":
                return partial(
                    cooperative_split, unit, depth=each.defines["BK"], is_direct=each.defines["DIRECT"]
                )
            case "cooperative_half" | "direct_half":
                return partial(in_runs, unit)
    return None


def verdict(case, multiply, variant, unit, side=32):
    """The model computes a corner of C."""
    inputs = generate_inputs(case)
    a, b = inputs["a"][:side], inputs["b"][:, :side]
    case = replace(case, problem=replace(case.problem, m=len(a), n=b.shape[1]))
    reference = compute_reference(case.problem, {"a": a, "b": b})
    is_exact = reference.is_exact and adds_exactly(variant, DEVICES[unit])
    return verify(
        case.problem, multiply(a, b), reference, tolerance_for(case, variant.accuracy, is_exact, True)
    )


@pytest.mark.parametrize(("start", "expected"), [(1, 57), (-1, 55.000004)])
def test_model_of_rdna_3_gives_the_published_sums(start, expected):
    assert RDNA_3.add(np.float32([[start]]), np.float16([[3, 8]]), np.float16([[8], [4]])) == np.float32(
        expected
    )


@pytest.mark.parametrize(("unit", "gained"), [(HOPPER, 2.0**-23), (AMPERE, 0)])
def test_only_hopper_keeps_terms_that_lie_25_bits_below_the_sum(unit, gained):
    a, b = np.full((1, 4), 2.0**-12, "f2"), np.full((4, 1), 2.0**-13, "f2")
    assert unit.add(np.float32([[1]]), a, b) - 1 == gained


@pytest.mark.parametrize("name", KERNELS)
def test_kernel_passes_the_suite_and_positive_and_whole_numbers(name):
    backend, kernel, unit = KERNELS[name]
    variant = builtin(backend, "gemm", kernel)
    dtype = variant.dtypes[0]
    # The splits leave such values to plain arithmetic.
    skipped = {"non_finite", *["scaled_along_k"] * (dtype == "float32")}
    suite = suite_for(Problem("gemm", dtype, 512, 512, 1024), lambda _: True)
    cases = [each for each in suite if each.values.kind not in skipped]
    cases += [
        make_case("gemm", dtype, 256, 1024, k, values=values)
        for k in (64, 128, 1024)
        for values in (POSITIVE, WHOLE)
    ]
    errors = []
    for case in cases:
        if multiply := model_of(variant, unit, case.problem):
            found = verdict(case, multiply, variant, unit)
            assert found.mismatch == "", case
            errors.append(found.error)
    assert len(errors) >= 10


@pytest.mark.parametrize("kernel", ["tensor_split", "tensor_promoted"])
def test_short_positive_sum_on_ampere_leaves_room_for_the_worst_of_a_million(kernel):
    variant = builtin("cuda", "gemm", kernel)
    case = make_case("gemm", variant.dtypes[0], 1024, 1024, 64, values=POSITIVE)
    planned = model_of(variant, AMPERE, case.problem)
    assert verdict(case, planned, variant, AMPERE, 64).error < 8
    assert verdict(case, partial(planned, depth=64), variant, AMPERE, 64).error > 12  # of 16, already


def test_long_sum_of_the_suite_is_exact_on_rdna_3_and_shows_a_lost_term():
    variant = builtin("vulkan", "gemm", "cooperative_half")
    mixed = suite_for(Problem("gemm", "float16", 64, 64, 4100), lambda _: True)[-1]
    assert fitted(mixed, variant, DEVICES[AMPERE]) == mixed
    assert fitted(mixed, replace(variant, accuracy="fp16"), DEVICES[RDNA_3]) == mixed
    fair = fitted(mixed, variant, DEVICES[RDNA_3])
    for case, is_exact in ((mixed, False), (fair, True)):
        a, b = generate_inputs(case).values()
        assert np.array_equal(in_runs(RDNA_3, a, b), a.astype("f8") @ b) == is_exact
    assert verdict(fair, lambda a, b: a[:, 1:].astype("f4") @ b[1:], variant, RDNA_3).mismatch


def test_only_matrix_units_that_are_not_known_may_round_whole_numbers(bench_for, tmp_path):
    def judged(bench, engine):
        slightly = "for (int i = 0; i < m * n; i++) c[i] *= 1 + 0x1p-23f;"
        variant = load_variant(write_c_kernel(tmp_path, engine, after=slightly, engine=engine))
        outcome = bench.check(Trial(variant, make_case("gemm", "float32", 8, 8, 8, values=WHOLE)))
        return outcome.status, outcome.accuracy

    known = device_of("cpu")
    with Bench(replace(known, features=known.features - {"exact_matrix_sums"})) as unknown:
        assert judged(unknown, "matrix") == ("ok", "fp32")
        assert judged(unknown, "vector") == ("wrong", "exact")
    assert judged(bench_for("cpu"), "matrix") == ("wrong", "exact")
