"""An element is packed as its bytes, each in a plane of its own."""

from matmark.catalog.launch import Call, Pass

from .blocks import blocked


def passes(call: Call) -> list[Pass]:
    a, b = (call.problem.operands[name].element for name in "ab")
    return [blocked(call, "amx.c", 64, a.itemsize, b.itemsize)]
