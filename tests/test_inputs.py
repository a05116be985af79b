"""Seeded matrices and their references."""

import hashlib
from fractions import Fraction

import numpy as np
import pytest
from scipy import spatial, stats

from matmark.measure.references import References
from matmark.ops.limbs import exact_product
from matmark.problems import generate
from matmark.problems.case import Values
from matmark.problems.generate import generate_inputs
from matmark.problems.reference import compute_reference
from support import make_case


def raw_stream(seed, operand, count):
    """PCG64 in Python's own integers, from the state that NumPy documents for a seed."""
    state = np.random.PCG64(np.random.SeedSequence(seed, spawn_key=(operand,))).state["state"]
    value, words = state["state"], []
    for _ in range(count):
        value = (value * 0x2360ED051FC65DA44385DF649FCCF645 + state["inc"]) % 2**128
        folded, turn = (value >> 64 ^ value) % 2**64, value >> 122
        words.append((folded >> turn | folded << (64 - turn)) % 2**64)
    return words


def test_values_derive_from_the_raw_stream():
    whole = generate_inputs(make_case("gemm", "uint32", 2, 3, 4, seed=13))
    assert whole["a"].ravel().tolist() == [word >> 32 for word in raw_stream(13, 0, 8)]
    assert whole["b"].ravel().tolist() == [word >> 32 for word in raw_stream(13, 1, 12)]
    uniform = generate_inputs(make_case("transpose", "float64", 2, 3, seed=5))["a"]
    assert uniform.ravel().tolist() == [-1 + 2 * (word >> 11) / 2**53 for word in raw_stream(5, 0, 6)]


@pytest.mark.parametrize(
    ("dtype", "values", "digest"),
    [
        ("int32", Values("full"), "1aa76e4e544c"),
        ("float32", Values("integers", 0, 9), "7cbeec1c5c1b"),
        ("float32", Values("uniform", -1, 1), "05b88e7facfb"),
        ("bfloat16", Values("uniform", 0, 1), "0a0505d064ac"),
        ("float64", Values("normal"), "2d0232173c1d"),
    ],
)
def test_a_seed_gives_the_bytes_that_published_runs_were_made_from(dtype, values, digest):
    matrix = generate_inputs(make_case("transpose", dtype, 300, 301, values=values, seed=2024))["a"]
    assert hashlib.sha256(matrix.tobytes()).hexdigest()[:12] == digest


@pytest.mark.parametrize(
    ("values", "distribution"),
    [(Values("normal"), stats.norm()), (Values("uniform", 2, 5), stats.uniform(2, 3))],
)
def test_values_follow_their_distribution(values, distribution):
    matrix = generate_inputs(make_case("transpose", "float64", 400, 400, values=values))["a"]
    assert stats.kstest(matrix.ravel(), distribution.cdf).pvalue > 0.01


def test_integers_include_both_bounds():
    matrix = generate_inputs(make_case("transpose", "int32", 40, 40, values=Values("integers", -2, 3)))["a"]
    assert set(matrix.ravel()) == {-2, -1, 0, 1, 2, 3}


@pytest.mark.parametrize("k", [70_000, 2**20 + 3])
def test_limbs_wrap_exactly_with_every_bit_set(k):
    ones = np.full((2, k), 0xFFFFFFFF, np.uint32)
    assert exact_product(ones, ones.T, ones.dtype).tolist() == [[k, k], [k, k]]  # (−1)·(−1), k times


@pytest.mark.parametrize("k", [4096, 4097, 20_001])
def test_words_wrap_exactly_where_their_limbs_are_largest(k):
    edges = [2**bits + step for bits in (10, 20, 31) for step in (-1, 0, 1)] + [
        2**31 + 2**10,
        2**31 - 2**10 - 1,
    ]
    a = np.tile(np.array(edges, np.uint32)[:, None], k)
    b = a.T.copy()
    a[:, 0] = b[0] = 1  # an odd sum shows any rounding
    expected = [[((k - 1) * left * right + 1) % 2**32 for right in edges] for left in edges]
    assert exact_product(a, b, a.dtype).tolist() == expected


def test_integer_reference_equals_python_arithmetic_across_blocks():
    case = make_case("gemm", "int32", 3, 2, 4100, alpha=-7, beta=5)
    a, b, c = (matrix.astype(object) for matrix in generate_inputs(case).values())
    wrapped = (-7 * a.dot(b) + 5 * c + 2**31) % 2**32 - 2**31
    assert np.array_equal(compute_reference(case.problem, generate_inputs(case)).expected, wrapped)


def test_float64_reference_is_nearer_the_truth_than_a_float64_sum():
    case = make_case("gemm", "float64", 4, 4, 1500, values=Values("uniform", 0, 1))
    inputs = generate_inputs(case)
    a, b = (np.vectorize(Fraction)(matrix) for matrix in inputs.values())
    truth = a.dot(b).astype(np.float64)
    sequential = np.cumsum(inputs["a"][:, :, None] * inputs["b"], axis=1)[:, -1]
    assert np.abs(compute_reference(case.problem, inputs).expected - truth).max() <= np.spacing(truth.max())
    assert np.abs(sequential - truth).max() > 3 * np.spacing(truth.max())


@pytest.mark.parametrize("values", [Values("normal"), Values("lognormal", 3), Values("sparse", 0.5)], ids=str)
def test_threads_that_start_within_the_stream_give_the_bytes_of_one_pass(values, monkeypatch):
    case = make_case("transpose", "float32", 500, 501, values=values)
    in_one_pass = generate_inputs(case)["a"]
    monkeypatch.setattr(generate, "_SHARE_CHUNKS", 1)
    assert np.array_equal(generate_inputs(case)["a"], in_one_pass)


def test_softmax_rows_are_those_of_scaled_normal_values():
    rows = generate_inputs(make_case("transpose", "float64", 300, 400, values=Values("softmax", 3)))["a"]
    assert np.allclose(rows.sum(axis=1), 1, rtol=1e-13)
    logits = np.log(rows) - np.log(rows).mean(axis=1, keepdims=True)
    assert stats.kstest(logits.ravel()[:5000], stats.norm(0, 3).cdf).pvalue > 0.001


def test_gaussian_kernel_is_that_of_points_in_the_unit_square():
    case = make_case("transpose", "float64", 3, 4, values=Values("gaussian_kernel", 0.1), seed=5)
    numbers = np.array([(word >> 11) / 2**53 for word in raw_stream(5, 0, 14)])
    distances = spatial.distance.cdist(numbers[:6].reshape(2, 3).T, numbers[6:].reshape(2, 4).T)
    assert np.allclose(generate_inputs(case)["a"], np.exp(-(distances**2) / 0.02), rtol=1e-12, atol=0)


@pytest.mark.parametrize("k", [8192, 8193, 20_001])
def test_bytes_by_whole_words_stay_exact_with_every_bit_set(k):
    a, b = np.full((1, k), 255, np.uint8), np.full((k, 1), 2**32 - 1, np.uint32)
    assert exact_product(a, b, np.dtype(np.uint32)).item() == k * 255 * (2**32 - 1) % 2**32


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "float64"])
@pytest.mark.parametrize("factors", [(1, 1), (1e-30, 1e-30), (1e30, 1e30), (1e-38, 1e38), (2.0**55, 2.0**55)])
def test_scale_keeps_four_digits_at_any_magnitude(dtype, factors):
    case = make_case("gemm", dtype, 9, 7, 4100)
    inputs = {
        name: (matrix.astype(np.float64) * factor).astype(matrix.dtype)
        for (name, matrix), factor in zip(generate_inputs(case).items(), factors, strict=True)
    }
    a, b = (abs(matrix.astype(np.float64)) for matrix in inputs.values())
    assert np.allclose(compute_reference(case.problem, inputs).scale, a @ b, rtol=1e-4, atol=0)


def test_benches_share_a_small_reference_only_for_the_same_problem_and_data():
    def reference(seed=1, **options):
        return References(1).of(make_case("gemm", "float32", 5, 6, 7, seed=seed, **options), None, None)

    assert reference() is reference(layout="crc")
    for other in ({"seed": 2}, {"alpha": 2}, {"values": Values("normal")}):
        assert not np.array_equal(reference().expected, reference(**other).expected)


@pytest.mark.parametrize("exponent", range(54, 64))
def test_scale_of_a_whole_block_of_large_terms_does_not_overflow(exponent):
    inputs = {"a": np.full((1, 2048), 1.99 * 2.0**exponent, np.float32)}
    inputs["b"] = inputs["a"].T
    reference = compute_reference(make_case("gemm", "float32", 1, 1, 2048).problem, inputs)
    assert reference.scale == pytest.approx(reference.expected, rel=1e-4)
