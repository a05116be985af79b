"""All threads share the packing of a large product. A small or thin one is cut into a part for each."""

from matmark.catalog.launch import Call, Pass

from .blocks import blocked
from .parts import few_lines, matvec, streamed_side, thin


def passes(call: Call) -> list[Pass]:
    if min(call.problem.m, call.problem.n) == 1:
        return [matvec(call)]
    if not call.params["SHARED"]:
        return [few_lines(call, side) if (side := streamed_side(call)) else thin(call)]
    element_bytes = call.problem.output.element.itemsize
    return [blocked(call, "packed.c", 1, element_bytes, element_bytes)]
