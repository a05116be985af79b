"""What the kernels that measure the hardware's ceilings compute."""

import numpy as np

from matmark.ops.base import Inputs, Op, Problem, Reference
from matmark.ops.gemm import Gemm
from matmark.ops.limits import ACCURACY_CLASSES, Terms
from matmark.ops.symmetry import NO_SYMMETRY, Symmetry
from matmark.ops.values import Values

# Of the scale. A probe's sum is so long that the bound on its rounding would hide work that was left out.
_LARGEST_ERROR = 2.0**-7


class Peak(Gemm):
    """c = alpha·a·b, by adding up alpha such products"""

    name, noun, role = "peak", "repeated product", "probe"

    def work(self, problem: Problem) -> int:
        return super().work(problem) * int(problem.alpha)

    def symmetry(self, problem: Problem) -> Symmetry:
        return NO_SYMMETRY  # a probe of the 8-bit units reads only the low byte

    def error_limit(self, problem: Problem, values: Values | None, accuracy: str) -> float:
        rounding = ACCURACY_CLASSES["half"].limit(
            Terms(problem.k * int(problem.alpha), are_independent=False)
        )
        return min(rounding, _LARGEST_ERROR * 2 / float(np.finfo(problem.output.element).eps))


class Read(Op):
    """b = the sums of a's rows"""

    name, noun, role = "read", "read", "probe"

    def shapes(self, problem: Problem) -> dict[str, tuple[int, int]]:
        return {"a": (problem.m, problem.n), "b": (problem.m, 1)}

    def work(self, problem: Problem) -> int:
        return problem.operands["a"].size_bytes

    def reference(self, problem: Problem, inputs: Inputs) -> Reference:
        return Reference(inputs["a"].sum(axis=1, dtype=inputs["a"].dtype, keepdims=True))
