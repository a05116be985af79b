"""Splits both operands into bytes, then multiplies those."""

from matmark.catalog.launch import Call, Pass

from .planes import Planes


def passes(call: Call) -> list[Pass]:
    planes = Planes(call, "uint8")
    packing = [planes.pack(lines, "pack_bytes.comp") for lines in (planes.a, planes.b)]
    return [*packing, planes.multiply("cooperative.comp")]
