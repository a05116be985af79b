"""Each error limit from both sides: honest sums pass, and lost precision does not."""

import numpy as np
import pytest

from matmark.errors import Unsupported
from matmark.measure.suite import suite_for
from matmark.problems.case import Case, Problem, Values
from matmark.problems.generate import generate_inputs
from matmark.problems.reference import compute_reference
from matmark.problems.verify import tolerance_for, verify
from support import make_case

DEPTHS = [1, 2, 3, 17, 64, 100, 1000, 4096, 16_384, 65_536]
ZERO_MEAN, POSITIVE = Values("uniform", -1, 1), Values("uniform", 0, 1)
CLASSES = [("uint32", None), ("float64", None), ("float32", None), ("float32", "tf32"), ("float16", "half")]


def verdict(case, inputs, output, declared=None, keeps_subnormals=True):
    reference = compute_reference(case.problem, inputs)
    return verify(
        case.problem, output, reference, tolerance_for(case, declared, reference.is_exact, keeps_subnormals)
    )


def users_case(a, b, **options):
    return Case(Problem("gemm", a.dtype.name, a.shape[0], b.shape[1], a.shape[1], **options)), {
        "a": a,
        "b": b,
    }


def terms_of(a, b):
    return a.T[:, :, None] * b[:, None, :]


def in_order(terms):
    return np.cumsum(terms, axis=0)[-1]


def in_pairs(terms):
    while len(terms) > 1:
        half = len(terms) // 2
        terms = np.concatenate([terms[:half] + terms[half : 2 * half], terms[2 * half :]])
    return terms[0]


ORDERS = {
    "forwards": in_order,
    "backwards": lambda terms: in_order(terms[::-1]),
    "shuffled": lambda terms: in_order(np.random.default_rng(0).permutation(terms)),
    "in pairs": in_pairs,
    "in lanes": lambda terms: in_order(
        np.stack([in_order(terms[at::8]) for at in range(min(8, len(terms)))])
    ),
    "in blocks": lambda terms: in_order(
        np.stack([in_order(terms[at : at + 256]) for at in range(0, len(terms), 256)])
    ),
}


def to_tf32(matrix, rounding):
    return ((matrix.view(np.uint32) + np.uint32(0x1000 if rounding else 0)) & np.uint32(0xFFFFE000)).view(
        np.float32
    )


def as_matrix_units_sum(a, b):
    """Exact products, four at a time, each step cut towards zero: the coarsest that tensor cores do."""
    terms = terms_of(a.astype(np.float64), b.astype(np.float64))
    total = np.zeros(terms.shape[1:])
    for step in np.add.reduceat(terms, np.arange(0, len(terms), 4)):
        total = ((total + step).view(np.uint64) >> np.uint64(29) << np.uint64(29)).view(np.float64)
    return total.astype(np.float32)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("values", [ZERO_MEAN, POSITIVE, Values("normal")], ids=str)
@pytest.mark.parametrize("k", DEPTHS)
def test_honest_sum_passes_in_any_order(k, values, dtype):
    side = 64 if k <= 100 else 16 if k <= 4096 else 6
    case = make_case("gemm", dtype, side, side, k, values=values)
    inputs = generate_inputs(case)
    terms = terms_of(**inputs)
    assert {
        name: verdict(case, inputs, add(terms)).mismatch for name, add in ORDERS.items()
    } == dict.fromkeys(ORDERS, "")


@pytest.mark.parametrize("values", [Values("uniform", 1, 1.0001), Values("integers", 1001, 1001)], ids=str)
def test_honest_sum_of_alike_terms_passes_though_its_errors_add_up(values):
    case = make_case("gemm", "float32", 4, 4, 65_536, values=values)
    inputs = generate_inputs(case)
    found = verdict(case, inputs, in_order(terms_of(**inputs)))
    assert found.mismatch == ""
    assert found.error > 2 * 256  # the limit for independent errors would have refused it


@pytest.mark.parametrize("k", [16, 256, 1024])
def test_sum_that_starts_from_a_large_c_passes(k):
    case = make_case("gemm", "float32", 128, 128, k, alpha=0.001, beta=1)
    inputs = generate_inputs(case)
    terms = terms_of(np.float32(0.001) * inputs["a"], inputs["b"])
    assert verdict(case, inputs, in_order(np.concatenate([inputs["c"][None], terms]))).mismatch == ""


def test_users_constant_matrix_passes():
    case, inputs = users_case(np.full((2, 20_000), 0.1, np.float32), np.ones((20_000, 2), np.float32))
    assert verdict(case, inputs, in_order(terms_of(**inputs))).mismatch == ""


@pytest.mark.parametrize(
    ("dtype", "declared"), [("float32", "tf32"), ("float16", "half"), ("bfloat16", "half")]
)
@pytest.mark.parametrize("values", [ZERO_MEAN, POSITIVE], ids=str)
@pytest.mark.parametrize("k", DEPTHS)
def test_truncating_matrix_units_pass_in_their_own_class(k, values, dtype, declared):
    case = make_case("gemm", dtype, 8, 8, k, values=values)
    inputs = generate_inputs(case)
    factors = [
        to_tf32(matrix, rounding=False) if declared == "tf32" else matrix for matrix in inputs.values()
    ]
    assert verdict(case, inputs, as_matrix_units_sum(*factors), declared).mismatch == ""


IMPOSTORS = {
    "tf32 as float32": ("float32", None, lambda a, b: to_tf32(a, True) @ to_tf32(b, True)),
    "tf32 in one factor": ("float32", None, lambda a, b: to_tf32(a, True) @ b),
    "float16 as float32": (
        "float32",
        None,
        lambda a, b: a.astype("f2").astype("f4") @ b.astype("f2").astype("f4"),
    ),
    "float32 as float64": ("float64", None, lambda a, b: (a.astype("f4") @ b.astype("f4")).astype("f8")),
    "bfloat16 as tf32": (
        "float32",
        "tf32",
        lambda a, b: a.astype("bfloat16").astype("f4") @ b.astype("bfloat16").astype("f4"),
    ),
    "float16 sums as half": (
        "float16",
        "half",
        lambda a, b: (a.astype("f4") @ b.astype("f4")).astype("f2").astype("f4"),
    ),
}


@pytest.mark.parametrize("impostor", IMPOSTORS)
@pytest.mark.parametrize("k", [1, 4096, 65_536])
def test_lower_precision_fails_the_suite_whatever_k_is_timed(k, impostor):
    dtype, declared, multiply = IMPOSTORS[impostor]
    for case in suite_for(Problem("gemm", dtype, 512, 512, k), lambda problem: True):
        inputs = generate_inputs(case)
        if verdict(case, inputs, multiply(**inputs), declared).mismatch:
            return
    pytest.fail("it passed the whole suite")


@pytest.mark.parametrize("step", [64, 4096])
def test_suite_grows_to_the_shapes_that_a_variant_takes_and_still_shows_tf32(step):
    def takes(problem):
        return problem.m % 128 == problem.n % 256 == problem.k % step == 0

    *short, long = suite_for(Problem("gemm", "float32", 4096, 4096, 65_536), takes)
    assert short
    assert (long.problem.k, takes(long.problem)) == (65_536, True)
    for case in (each for each in short if each.values == ZERO_MEAN):
        inputs = generate_inputs(case)
        assert takes(case.problem)
        assert verdict(case, inputs, IMPOSTORS["tf32 as float32"][2](**inputs)).mismatch


def test_variant_that_takes_only_long_sums_cannot_be_verified():
    with pytest.raises(Unsupported, match="precision cannot be verified"):
        suite_for(Problem("gemm", "float32", 8, 8, 65_536), lambda problem: problem.k == 65_536)


@pytest.mark.parametrize(("dtype", "declared"), CLASSES)
@pytest.mark.parametrize("k", [1, 1000, 65_536, 2_000_000])
def test_output_of_zeros_fails_in_every_class(k, dtype, declared):
    case = make_case("gemm", dtype, 2, 2, k)
    inputs, zeros = generate_inputs(case), np.zeros((2, 2), case.problem.output.element)
    assert verdict(case, inputs, zeros, declared).mismatch
    assert verdict(Case(case.problem), inputs, zeros, declared).mismatch  # as a user's matrices


def test_small_integers_are_compared_exactly():
    case = make_case("gemm", "float32", 8, 8, 1024, values=Values("integers", 0, 9))
    inputs = generate_inputs(case)
    output = inputs["a"] @ inputs["b"]
    assert verdict(case, inputs, output).mismatch == ""
    output[2, 3] = np.nextafter(output[2, 3], np.inf)
    assert verdict(case, inputs, output).mismatch.startswith("C[2, 3] (8×8×1024): expected ")


@pytest.mark.parametrize(
    ("row", "accepted", "refused"),
    [
        ([1, 2], [3], [np.nan, np.inf, 0]),
        ([np.inf, 1], [np.inf], [-np.inf, np.nan, 3e38]),
        ([np.nan, 1], [np.nan], [np.inf, 1]),
        ([np.inf, -np.inf], [np.nan], [0, np.inf]),
        ([3e38, 3e38], [np.inf, np.nan], [3e38]),  # past float32, though not past the reference's float64
        ([0, 0], [0, -0.0], [1e-30]),
        ([1e-40, 1e-40], [2e-40], [0]),
    ],
)
def test_non_finite_and_tiny_values_must_sit_where_the_reference_has_them(row, accepted, refused):
    case, inputs = users_case(np.array([row], np.float32), np.ones((2, 1), np.float32))
    passes = [
        not verdict(case, inputs, np.array([[each]], np.float32)).mismatch for each in accepted + refused
    ]
    assert passes == [True] * len(accepted) + [False] * len(refused)


def test_device_without_subnormals_may_flush_a_subnormal_result():
    case, inputs = users_case(np.array([[1e-20]], np.float32), np.array([[1e-20]], np.float32))
    assert verdict(case, inputs, np.zeros((1, 1), np.float32), keeps_subnormals=False).mismatch == ""


def test_error_map_shows_a_missed_edge():
    case = make_case("gemm", "uint32", 640, 128, 4)
    inputs = generate_inputs(case)
    output = inputs["a"] @ inputs["b"]
    output[635:] += 1
    found = verdict(case, inputs, output)
    assert found.mismatch == (
        f"C[635, 0] (640×128×4): expected {output[635, 0] - 1}, got {output[635, 0]}; 640 of 81,920 elements differ"
    )
    assert found.error_map.shares == [[0] * 64] * 63 + [[0.5] * 64]


@pytest.mark.parametrize("dtype", ["float32", "uint32"])
@pytest.mark.parametrize("threads", [1, 3, 16])
def test_each_wrong_element_is_found_whatever_the_chunks(dtype, threads, monkeypatch):
    monkeypatch.setattr("matmark.problems.verify._CHUNK_ELEMENTS", 16)
    case = make_case("gemm", dtype, 67, 5, 3)
    reference = compute_reference(case.problem, generate_inputs(case))
    tolerance, right = tolerance_for(case, None, False, True), reference.expected.astype(dtype)
    assert not verify(case.problem, right, reference, tolerance, threads).mismatch
    for row in range(67):
        wrong = right.copy()
        wrong[row, 4] += 1
        mismatch = verify(case.problem, wrong, reference, tolerance, threads).mismatch
        assert mismatch.startswith(f"C[{row}, 4]")
        assert "1 of 335 elements differ" in mismatch
