"""Packs both operands, then multiplies the panels."""

from matmark.catalog.launch import Call, Pass

from .lines import Lines


def passes(call: Call) -> list[Pass]:
    params = call.params
    a, b = Lines(call, "a", params["BM"], params["BK"]), Lines(call, "b", params["BN"], params["BK"])
    product = call.kernel(
        "warp_tiled.comp",
        args=["m", "n", "k", "alpha", "beta", a.packed, b.packed, "c"],
        block=[params["BM"] // params["TM"] * (params["BN"] // params["TN"])],
        grid=call.flat_grid(a.panels * b.panels),
    )
    return [*(each.prepare("pack_panels.comp", [each.packed], {}) for each in (a, b)), product]
