"""matmul against NumPy's `@`, and against Python's integers where there is a modulus."""

import itertools
from dataclasses import replace

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import mutually_broadcastable_shapes

import matmark
from array_samples import bits, exact_product
from matmark.api import devices, runners
from matmark.api.product_plans import product_plan
from matmark.catalog import choice, recipe
from matmark.ops.base import Problem
from support import builtin

INTEGERS = [f"{kind}{width}" for kind in ("int", "uint") for width in (8, 16, 32, 64)]
FLOATS = ["float16", "float32", "float64", "longdouble"]


@pytest.fixture
def kernels_alone(monkeypatch):
    """Small products would otherwise be NumPy's, and be compared with themselves. The first rung builds soonest."""
    monkeypatch.setattr(choice, "_catalog", lambda: [builtin("cpu", "gemm", "naive")])
    monkeypatch.setattr(choice, "_SMALLEST_FLOAT_SIDE", 0)
    monkeypatch.setattr(choice, "_FEWEST_INTEGER_OPERATIONS", 0)
    product_plan.cache_clear()
    yield
    product_plan.cache_clear()


@pytest.fixture
def bound_addresses(monkeypatch):
    """Of all the memory that a kernel was given."""
    addresses, bytes_at = [], runners._bytes_at
    monkeypatch.setattr(runners, "_bytes_at", lambda at, size: addresses.append(at) or bytes_at(at, size))
    return addresses


def scrambled(array, random):
    """The same values, with the axes in any order in memory."""
    axes = list(range(array.ndim))
    random.shuffle(axes)
    return array.transpose(axes).copy().transpose(np.argsort(axes)) if axes else array


@settings(max_examples=100)
@given(
    mutually_broadcastable_shapes(signature=np.matmul.signature, max_dims=3, min_side=0, max_side=4),
    st.randoms(),
)
def test_stacks_and_vectors_broadcast_as_in_numpy(kernels_alone, shapes, random):
    a, b = (
        scrambled(bits("uint32", *shape, seed=seed), random) for seed, shape in enumerate(shapes.input_shapes)
    )
    np.testing.assert_array_equal(matmark.matmul(a, b), a @ b, strict=True)
    c = scrambled(bits("uint32", *shapes.result_shape, seed=2), random)
    expected = np.add(np.multiply(a @ b, 3), c)
    assert matmark.gemm(a, b, 3, 1, c) is c
    np.testing.assert_array_equal(c, expected)


def test_every_pair_of_dtypes_has_numpys_promotion_and_wrapping(kernels_alone):
    for left, right in itertools.product(["bool", *INTEGERS, *FLOATS], repeat=2):
        a, b = bits(left, 2, 9, 21), bits(right, 21, 5, seed=1)
        if np.promote_types(left, right).kind == "f":  # sums that are exact in any order
            a, b = ((x % 8).astype(x.dtype) for x in (a, b))
        np.testing.assert_array_equal(matmark.matmul(a, b), a @ b, f"{left} @ {right}", strict=True)


@pytest.mark.parametrize(
    ("other", "result"), [(ml_dtypes.bfloat16, ml_dtypes.bfloat16), ("float16", "float32")]
)
def test_bfloat16_is_summed_in_float32_and_rounded_once(other, result):
    product = matmark.matmul(np.ones((2, 1024), ml_dtypes.bfloat16), np.ones((1024, 3), other))
    assert product.dtype == result and (product == 1024).all()  # sums in bfloat16 would stop at 256


@pytest.mark.parametrize(("dtype", "sums"), [("uint8", "uint32"), ("int8", "int32"), ("int16", "int32")])
def test_gemm_keeps_the_sums_of_narrow_integers(kernels_alone, dtype, sums):
    a, b = bits(dtype, 7, 40), bits(dtype, 40, 6, seed=1)
    np.testing.assert_array_equal(matmark.gemm(a, b), a.astype(sums) @ b.astype(sums), strict=True)


@pytest.mark.parametrize(
    ("left", "right", "modulus"),
    [
        *(("uint32", "uint32", modulus) for modulus in (2, 2**32 - 5, 2**32)),
        *(("uint64", "uint64", modulus) for modulus in (65537, 2**64 - 59, 2**64)),
        *(("int64", "int64", modulus) for modulus in (2**61 - 1, 2**63)),
        ("int32", "int32", 2**31 - 1),
        ("uint8", "uint8", 251),
        ("uint8", "uint8", 256),
        ("int8", "uint32", 2**40 + 15),
        ("uint8", "uint32", 12289),
    ],
)
def test_a_product_with_a_modulus_is_exact_for_unreduced_and_negative_operands(
    kernels_alone, left, right, modulus
):
    a, b = bits(left, 2, 5, 70), bits(right, 2, 70, 3, seed=1)
    product = matmark.matmul(a, b, modulus=modulus)
    assert product.dtype == np.promote_types(left, right)
    assert product.tolist() == (exact_product(a, b) % modulus).tolist()
    c = bits(matmark.gemm(a, b).dtype, 2, 5, 3, seed=2)
    for alpha in (-3, modulus):
        expected = (alpha * exact_product(a, b) - 7 * c.astype(object)) % modulus
        assert matmark.gemm(a, b, alpha, -7, c.copy(), modulus=modulus).tolist() == expected.tolist()


@pytest.mark.parametrize("k", [0, 5])
@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_without_terms_the_result_is_beta_times_c(kernels_alone, dtype, k):
    a, b, c = np.full((4, k), np.nan, dtype), np.full((k, 3), np.inf, dtype), np.full((4, 3), 3, "float32")
    alpha = 0 if k else np.inf
    assert (matmark.gemm(a, b, alpha, 0.5, c) == 1.5).all()
    assert (matmark.gemm(a, b, alpha) == 0).all()


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (bits("uint32", 3, 40, 50), bits("uint32", 50, 60)),
        (bits("int32", 3, 50, 40).mT, bits("int32", 3, 60, 50).mT),
        (bits("uint8", 40, 50), bits("uint32", 50, 60)),
        (bits("uint32", 50), bits("uint8", 50, 6000)),
    ],
)
def test_dense_arrays_are_not_copied(kernels_alone, bound_addresses, a, b):
    out = np.zeros_like(a @ b, order="C")
    assert matmark.matmul(a, b, out) is out and (out == a @ b).all()
    assert set(bound_addresses) == {each.ctypes.data for each in (a, b, out)}


@pytest.mark.parametrize(("side", "is_rearranged"), [(16, False), (128, True)])
def test_large_bytes_are_widened_and_a_large_batch_is_looped_to_reach_a_higher_rung(
    kernels_alone, monkeypatch, bound_addresses, side, is_rearranged
):
    naive = builtin("cpu", "gemm", "naive")
    higher = replace(naive, name="higher", builds_on="naive", dtypes=("uint32",), requires=("batch == 1",))
    monkeypatch.setattr(choice, "_catalog", lambda: [naive, higher])
    a = bits("uint8", side, side)
    np.testing.assert_array_equal(matmark.matmul(a, a, device="cpu"), a @ a)
    assert (a.ctypes.data not in bound_addresses) == is_rearranged

    monkeypatch.setattr(choice, "_LEAST_WORK_TO_LOOP", 128**3)
    a = bits("uint32", 3, side, side)
    np.testing.assert_array_equal(matmark.matmul(a, a, device="cpu"), a @ a)
    assert (a[2].ctypes.data in bound_addresses) == is_rearranged


@pytest.mark.parametrize(
    "shapes", [((1000, 3), (3, 8)), ((700, 2, 3), (700, 3, 4)), ((2, 600, 3), (2, 3, 8))]
)
def test_operands_past_the_kernels_limit_are_multiplied_in_pieces(kernels_alone, monkeypatch, shapes):
    for module in (choice, recipe):
        monkeypatch.setattr(module, "MAX_ELEMENTS", 4000)
    monkeypatch.setattr(
        choice, "_catalog", lambda: [replace(builtin("cpu", "gemm", "naive"), large_operands=False)]
    )
    a, b = (bits("uint32", *shape) for shape in shapes)
    np.testing.assert_array_equal(matmark.matmul(a, b, device="cpu"), a @ b)


def test_small_products_are_numpys_and_load_no_driver(monkeypatch, bound_addresses):
    asked = []
    monkeypatch.setattr(devices, "_best_gpu", lambda: asked.append("for a GPU"))
    product_plan.cache_clear()
    for a in (bits("float32", 64, 64), bits("uint64", 8, 8)):
        np.testing.assert_array_equal(matmark.matmul(a, a), a @ a, strict=True)
    assert not bound_addresses
    devices.runners_for("best", None, Problem("gemm", "uint32", 2**15, 1, 2**15))  # copying is most of it
    assert not asked
    devices.runners_for("best", None, Problem("gemm", "uint32", 2**15, 2**15, 2**15))
    assert asked


@pytest.mark.parametrize(
    ("m", "n", "k", "is_ours"),
    [
        (24, 40, 20_000, True),
        (3, 3000, 3000, True),
        (24, 40, 2000, False),
        (3, 900, 900, False),
        (1, 3000, 3000, False),
    ],
)
def test_thin_floats_are_ours_where_the_sum_is_long_or_an_operand_is_large(bound_addresses, m, n, k, is_ours):
    a, b = np.ones((m, k), "float32"), np.ones((k, n), "float32")
    assert (matmark.matmul(a, b, device="cpu") == k).all()
    assert (b.ctypes.data in bound_addresses) == is_ours


@pytest.mark.parametrize(("batch", "side", "is_ours"), [(70, 64, True), (50, 64, False), (4, 256, False)])
def test_a_long_stack_of_small_floats_is_ours(bound_addresses, batch, side, is_ours):
    a = np.ones((batch, side, side), "float32")
    assert (matmark.matmul(a, a, device="cpu") == side).all()
    assert (a.ctypes.data in bound_addresses) == is_ours


@pytest.mark.parametrize(("rows", "is_ours"), [(1, False), (200, True)])
def test_a_view_is_not_copied_for_a_thin_product_of_floats(bound_addresses, rows, is_ours):
    a, b = np.ones((300, rows, 128), "float32"), np.ones((300, 128, 600), "float32")[..., :500]
    assert (matmark.matmul(a, b, device="cpu") == 128).all()
    assert bool(bound_addresses) == is_ours


def test_a_view_that_is_the_small_operand_is_copied(bound_addresses):
    a, b = np.ones((3, 4000), "float32")[:, :3000], np.ones((3000, 3000), "float32")
    assert (matmark.matmul(a, b, device="cpu") == 3000).all()
    assert b.ctypes.data in bound_addresses


def test_numpy_applies_alpha_and_beta_to_the_floats_that_it_is_handed():
    a, b, c = (bits("float64", *shape) for shape in [(2, 5, 7), (2, 7, 3), (2, 5, 3)])
    assert (matmark.gemm(a, b, 0.5, -2, c.copy()) == 0.5 * (a @ b) - 2 * c).all()


WORDS = bits("uint32", 2, 2)
MASKED = np.ma.masked_array(bits("float32", 2, 2), [[0, 1], [0, 0]])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: matmark.matmul(3, WORDS), ValueError, r"a has the shape \(\)"),
        (lambda: matmark.matmul(np.ones((2, 3, 3)), np.ones((4, 3, 3))), ValueError, "do not broadcast"),
        (
            lambda: matmark.matmul(WORDS, WORDS, np.ones((2, 2))),
            TypeError,
            "out is float64, but .* is uint32",
        ),
        (lambda: matmark.matmul(WORDS, WORDS, accuracy="IEEE"), ValueError, "ieee"),
        (lambda: matmark.matmul(WORDS, WORDS, modulus=7.0), TypeError, "must be an integer"),
        (lambda: matmark.matmul(WORDS, WORDS, modulus=0), ValueError, "from 2 to"),
        (lambda: matmark.matmul(WORDS, WORDS, modulus=2**32 + 1), ValueError, "uint32, which cannot hold"),
        (lambda: matmark.matmul(WORDS, np.eye(2), modulus=7), TypeError, "needs an integer product"),
        (lambda: matmark.matmul(WORDS, np.eye(2) * 1j), TypeError, "no kernel for uint32 times complex128"),
        (lambda: matmark.matmul(MASKED, WORDS), TypeError, "mask"),
        (lambda: matmark.gemm(MASKED.data, MASKED.data, c=MASKED), TypeError, "mask"),
        (lambda: matmark.transpose(MASKED), TypeError, "mask"),
        (lambda: matmark.transpose(MASKED, inplace=True), TypeError, "mask"),
    ],
)
def test_bad_call_is_refused_with_the_cause_and_no_advice_to_cast(call, error, message):
    with pytest.raises(error, match=message) as caught:
        call()
    assert "astype" not in str(caught.value)


@pytest.mark.parametrize("dtype", ["uint32", "complex128"])
def test_each_matrix_of_a_stack_is_transposed(dtype):
    for a in (bits(dtype, 2, 3, 20, 33), bits(dtype, 3, 2, 19, 19).swapaxes(0, 1), bits(dtype, 4, 19, 19)):
        expected = a.mT.copy()
        np.testing.assert_array_equal(matmark.transpose(a), expected, strict=True)
        if a.shape == expected.shape:
            np.testing.assert_array_equal(matmark.transpose(a, inplace=True), expected)


@pytest.mark.parametrize("device", ["best", "cpu", "cpu:0"])
def test_long_doubles_are_multiplied_under_each_name_of_the_cpu(device):
    a = np.array([[1, 2], [3, 4]], np.longdouble)
    assert matmark.matmul(a, a, device=device).tolist() == [[7, 10], [15, 22]]
