"""Packs both operands into whole tiles, then multiplies those."""

from matmark.catalog.launch import Call, Pass

from .planes import Planes


def passes(call: Call) -> list[Pass]:
    planes = Planes(call, "float16", call.params["SLAB"])
    packing = [planes.pack(lines, "pack_halves.comp") for lines in (planes.a, planes.b)]
    return [*packing, planes.multiply("direct_half.comp" if planes.is_direct else "cooperative_half.comp")]
