"""The matrix product."""

from collections.abc import Iterator
from dataclasses import replace
from types import MappingProxyType

import numpy as np

from matmark.dtypes import DTYPES
from matmark.errors import Unsupported
from matmark.ops.base import MULTIPLES, Accepts, Inputs, Op, Problem, Reference
from matmark.ops.limits import UNIT_INTEGERS, Tolerance, error_limit, terms_round_independently
from matmark.ops.product_reference import float_reference, integer_reference
from matmark.ops.values import Values

# Up to this k, an error limit shows both lost precision and a lost term.
_LONGEST_TELLING_SUM = 4096


class Gemm(Op):
    """c = alpha·a·b + beta·c"""

    name, noun, unit = "gemm", "product", "op/s"
    axes = ("m", "n", "k")
    scalars = MappingProxyType({"alpha": 1, "beta": 0, "modulus": 0})
    is_arithmetic = has_layouts = True
    memory_ceiling = "memory_read"
    # Lost precision shows most at a small k; from 16,384 on it does not show.
    awkward_shapes = (
        *((1, 1, 1), (7, 11, 3), (33, 31, 17), (129, 1, 65)),
        *((1, 131, 260), (257, 130, 35), (256, 256, 64)),
    )

    def shapes(self, problem: Problem) -> dict[str, tuple[int, int]]:
        m, n, k = problem.m, problem.n, problem.k
        return {"a": (m, k), "b": (k, n), "c": (m, n)}

    def inputs(self, problem: Problem) -> tuple[str, ...]:
        return ("a", "b", "c") if problem.beta != 0 else ("a", "b")

    def work(self, problem: Problem) -> int:
        return 2 * problem.batch * problem.m * problem.n * problem.k

    def reference(self, problem: Problem, inputs: Inputs) -> Reference:
        return (integer_reference if DTYPES[problem.dtype].is_integer else float_reference)(problem, inputs)

    def tolerance(
        self, problem: Problem, values: Values | None, declared: str | None, is_exact: bool, subnormals: bool
    ) -> Tolerance:
        dtype, holds_the_inputs = DTYPES[problem.dtype], declared is None or values == UNIT_INTEGERS
        if dtype.is_integer or (is_exact and holds_the_inputs):
            return Tolerance("exact")
        accuracy, info = declared or dtype.accuracy, np.finfo(dtype.product)
        least = float(info.smallest_subnormal if subnormals else info.smallest_normal)
        underflow = least * (problem.k * max(1.0, abs(problem.alpha)) + 2)
        return Tolerance(accuracy, self.error_limit(problem, values, accuracy), underflow)

    def error_limit(self, problem: Problem, values: Values | None, accuracy: str) -> float:
        # A sum that starts from a large C rounds every term at that size.
        independent = problem.beta == 0 and terms_round_independently(values, problem.k)
        return error_limit(accuracy, problem.k, independent)

    def awkward_cases(
        self, problem: Problem, accepts: Accepts, is_peer: bool
    ) -> list[tuple[Problem, Values]]:
        """Raises Unsupported if the variant accepts nothing on which its precision would show."""
        cases = super().awkward_cases(problem, accepts, is_peer)
        if problem.k <= _LONGEST_TELLING_SUM or DTYPES[problem.dtype].is_integer:
            return cases
        if not cases:
            raise Unsupported(
                f"it takes no k up to {_LONGEST_TELLING_SUM}, so its precision cannot be verified"
            )
        # Over so long a sum, only an exact result shows that no term is lost.
        plain = replace(problem, alpha=1, beta=0, batch=cases[0][0].batch)
        small = (replace(plain, m=17 + -17 % each, n=15 + -15 % each) for each in MULTIPLES)
        long_sum = next((each for each in small if each.work < plain.work and accepts(each)), plain)
        return [*cases, (long_sum, UNIT_INTEGERS)]

    def near(self, problem: Problem, shape: tuple[int, ...]) -> Iterator[Problem]:
        yield from super().near(problem, shape)
        # A variant for long sums, or for one m and n, must still show its precision.
        if shape == self.awkward_shapes[-1]:
            m, n, k = shape
            for sides in ((m, n), (problem.m, problem.n)):
                for multiple in (*MULTIPLES, 1024, 2048, _LONGEST_TELLING_SUM):
                    yield self.resized(problem, *sides, k + -k % multiple)
