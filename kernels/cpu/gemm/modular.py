"""The larger the modulus, the more float64 products stand for one: one, two or nine."""

from matmark.catalog.launch import Call, Pass

from .blocks import blocked


def passes(call: Call) -> list[Pass]:
    if call.problem.modulus >= 2**32:
        return [blocked(call, "modular_wide.c", 16, 24, 24)]
    limbs = 1 if call.problem.modulus <= 2**24 else 2
    return [blocked(call, "modular.c", 16, 8 * limbs, 8 * limbs, LIMBS=limbs)]
