"""The integer references, against Python's own integers."""

import numpy as np
import pytest

from matmark.ops.limbs import limb_products
from matmark.ops.modular import linear_combination
from matmark.problems.case import Problem, Values
from matmark.problems.generate import generate_inputs
from matmark.problems.reference import compute_reference
from support import make_case

MODULI = {
    "uint32": [2, 3, 65_537, 2**31, 4_294_967_291, 2**32 - 1],
    "uint64": [2, 251, 2**40 - 1, 2**40, 2**40 + 1, 2**53 + 5, 2**63, 2**64 - 59, 2**64 - 1],
}
PRODUCTS = [
    *((dtype, "", 0) for dtype in ("uint8", "int8", "uint32", "int32", "uint64", "int64")),
    *(("uint8", "uint32", 0), ("int8", "uint64", 0), ("uint32", "uint8", 0), ("int32", "int64", 0)),
    *((dtype, "", modulus) for dtype, moduli in MODULI.items() for modulus in moduli),
    ("uint8", "uint32", 4_294_967_291),
]


def by_python(problem, inputs):
    whole = {name: matrix.astype(object) for name, matrix in inputs.items()}
    exact = problem.alpha * (whole["a"] @ whole["b"]) + problem.beta * whole.get("c", 0)
    element = problem.output.element
    return (exact % (problem.modulus or 256**element.itemsize)).astype(f"u{element.itemsize}").view(element)


@pytest.mark.parametrize(("dtype", "dtype_b", "modulus"), PRODUCTS)
def test_reference_of_random_operands(dtype, dtype_b, modulus):
    options = {"alpha": -(3**19), "beta": 2**31 - 5, "batch": 2, "modulus": modulus, "dtype_b": dtype_b}
    case = make_case("gemm", dtype, 3, 4, 2100, **options)
    inputs = generate_inputs(case)
    expected = compute_reference(case.problem, inputs).expected
    assert expected.dtype == case.problem.output.element
    assert np.array_equal(expected, by_python(case.problem, inputs))


@pytest.mark.parametrize(("dtype", "dtype_b", "modulus"), PRODUCTS)
def test_reference_of_extreme_operands(dtype, dtype_b, modulus):
    problem = Problem("gemm", dtype, 4, 4, 4099, modulus=modulus, dtype_b=dtype_b)

    def extremes(element):
        info = np.iinfo(element)
        # The last two give the largest signed limbs of 22 bits.
        values = [info.max, info.min, (2**21 + (2**21 - 1 << 22)) % info.max, (2**43 - 1) % info.max]
        return np.repeat(np.array(values, element)[:, None], problem.k, axis=1)

    inputs = {"a": extremes(dtype), "b": extremes(dtype_b or dtype).T}
    assert np.array_equal(compute_reference(problem, inputs).expected, by_python(problem, inputs))


@pytest.mark.parametrize("modulus", MODULI["uint64"])
def test_residues_on_either_side_of_a_multiple_of_the_modulus(modulus):
    values = [0, 1, 2, modulus // 2, modulus - 2, modulus - 1, modulus, 2**64 - 1]
    x, y = (each.ravel() for each in np.meshgrid(*[np.array(values, np.uint64)] * 2))
    for factor in (1, 2, 2**22 - 1, modulus - 1):
        expected = (factor * x.astype(object) + y.astype(object)) % modulus
        assert linear_combination([(factor, x), (1, y)], modulus).tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("dtype", "low", "high"), [("uint64", 2**64 - 3, 2**64 - 1), ("int64", -(2**63), 2 - 2**63)]
)
def test_range_of_64_bit_integers_loses_no_bit(dtype, low, high):
    case = make_case("transpose", dtype, 9, 9, values=Values("integers", low, high))
    assert np.unique(generate_inputs(case)["a"]).tolist() == [low, low + 1, high]


def test_lognormal_and_sparse_values_have_their_distributions():
    def drawn(dtype, values):
        return generate_inputs(make_case("transpose", dtype, 300, 300, values=values))["a"]

    wide = drawn("float64", Values("lognormal", 3))
    assert (np.log(abs(wide)).mean(), np.log(abs(wide)).std()) == pytest.approx((0, 3), abs=0.03)
    assert (wide < 0).mean() == pytest.approx(0.5, abs=0.01)
    assert np.isfinite(drawn("float16", Values("lognormal", 30))).all()
    for dtype in ("float32", "uint32"):
        assert (drawn(dtype, Values("sparse", 0.01)) != 0).mean() == pytest.approx(0.01, abs=0.002)


@pytest.mark.parametrize(
    ("sizes", "wrapping", "modular"),
    [
        ((1, 1, 4), 1, 1),
        ((1, 4, 4), 1, 1),
        ((4, 4, 4), 2, 4),
        ((1, 8, 8), 3, 3),
        ((4, 8, 8), 5, 6),
        ((8, 8, 8), 6, 9),
    ],
)
def test_reference_is_charged_for_the_limb_products_of_each_pair_of_widths(sizes, wrapping, modular):
    assert (limb_products(*sizes, False), limb_products(*sizes, True)) == (wrapping, modular)
