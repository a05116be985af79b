"""Transposes, and the copy that is their limit."""

from dataclasses import replace

import numpy as np

from matmark.errors import Unsupported
from matmark.ops.base import Inputs, Op, Problem, Reference
from matmark.ops.blocks import tiles
from matmark.ops.symmetry import Change, Symmetry

_BLOCK = 128  # keeps both sides in the cache


class Transpose(Op):
    """b = aᵀ"""

    name, noun, limit = "transpose", "transpose", "copy"

    def shapes(self, problem: Problem) -> dict[str, tuple[int, int]]:
        return {"a": (problem.m, problem.n), "b": (problem.n, problem.m)}

    def reference(self, problem: Problem, inputs: Inputs) -> Reference:
        result = np.empty((*inputs["a"].shape[:-2], problem.n, problem.m), inputs["a"].dtype)
        for down, across in tiles(problem.m, problem.n, _BLOCK):
            result[..., across, down] = inputs["a"][..., down, across].mT
        return Reference(result)

    def symmetry(self, problem: Problem) -> Symmetry:
        return Symmetry(Change.FLIP_SIGN, {"a": "mn"}, "nm")


class TransposeInPlace(Transpose):
    """a = aᵀ"""

    name, noun, data_of = "transpose_inplace", "transpose in place", "transpose"

    def shapes(self, problem: Problem) -> dict[str, tuple[int, int]]:
        return {"a": (problem.m, problem.n)}

    def inputs(self, problem: Problem) -> tuple[str, ...]:
        return ("a",)

    def check(self, problem: Problem) -> None:
        if problem.m != problem.n:
            raise Unsupported(f"a transpose in place needs a square matrix, not {problem.shape_text}")


class Copy(Op):
    """b = a"""

    name, noun, role, data_of = "copy", "copy", "limit", "transpose"

    def shapes(self, problem: Problem) -> dict[str, tuple[int, int]]:
        return dict.fromkeys("ab", (problem.m, problem.n))

    def reference(self, problem: Problem, inputs: Inputs) -> Reference:
        return Reference(inputs["a"])

    def symmetry(self, problem: Problem) -> Symmetry:
        return Symmetry(Change.FLIP_SIGN, {"a": "mn"}, "mn")

    def as_one_matrix(self, problem: Problem) -> Problem:
        return replace(problem, m=problem.batch * problem.m, batch=1)
