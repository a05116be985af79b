"""Splits both operands into bytes, then multiplies those."""

from matmark.catalog.launch import Call, Pass

from .planes import Planes
from .warp_tiled import THIN


def passes(call: Call) -> list[Pass]:
    if min(call.problem.m, call.problem.n) == 1:
        return THIN.matvec_passes(call)
    planes = Planes(call, "uint8")
    packing = [planes.pack(lines, "pack_bytes.comp") for lines in (planes.a, planes.b)]
    return [*packing, planes.multiply("cooperative.comp")]
