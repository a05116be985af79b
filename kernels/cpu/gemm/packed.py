"""Gives packed.c the memory for its copies of A and B."""

from matmark.catalog.launch import Call, Pass

_WIDEST_SLIVER = 64


def passes(call: Call) -> list[Pass]:
    problem, params = call.problem, call.params
    line_bytes = min(problem.k, params["KC"]) * problem.output.element.itemsize
    packed_a = call.scratch("packed_a", (min(problem.m, params["MC"]) + _WIDEST_SLIVER) * line_bytes)
    packed_b = call.scratch("packed_b", (min(problem.n, params["NC"]) + _WIDEST_SLIVER) * line_bytes)
    args = ["m", "n", "k", "alpha", "beta", "a", "b", "c"]
    return [call.kernel("packed.c", "gemm", args=[*args, packed_a, packed_b])]
