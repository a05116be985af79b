"""Measures, scales and splits both operands. Each tile of C then takes the fast way or the plain one."""

import math

from matmark.catalog.launch import Buffer, Call, Pass, ceil_div

from .planes import AS_BITS, Planes
from .warp_tiled import THIN

_RANGE_BYTES = 12  # of a Range in split_range.glsl
_THREADS = 128


def passes(call: Call) -> list[Pass]:
    if min(call.problem.m, call.problem.n) == 1:
        return THIN.matvec_passes(call)
    # Matrix units truncate, so a slab's error grows with its depth. That of a float32 sum grows with √k,
    # and a slab of k/16 or less stays well under it.
    slab = min(call.params["SLAB"], 1 << (call.problem.k // 32).bit_length())
    planes = Planes(call, "float16", slab)
    # Products of integers must be exact while k·max|a|·max|b| < 2^24. With k > BK that leaves low·low
    # zero, and room in each sum of BK terms for high halves that were rounded up.
    if call.problem.k <= max(call.params["BK"], planes.depth):
        return [_plain(call, "register_tiled.comp", [])]

    a, b = planes.a, planes.b
    rows, columns = (call.scratch(f"ranges of {x.name}", x.count * _RANGE_BYTES) for x in (a, b))
    verdicts = call.scratch("verdicts", 4 * a.panels * b.panels)
    line_groups = call.flat_grid(ceil_div(max(a.count, b.count), _THREADS))
    tile_groups = call.flat_grid(a.panels * b.panels)
    judged: list[Buffer | str] = ["m", "n", "k", rows, columns, verdicts]
    return [
        call.kernel("split_clear.comp", args=["m", "n", rows, columns], block=[_THREADS], grid=line_groups),
        a.prepare("split_measure.comp", [rows], AS_BITS),
        planes.pack(a, "split_pack.comp", [rows]),
        b.prepare("split_measure.comp", [columns], AS_BITS),
        planes.pack(b, "split_pack.comp", [columns]),
        call.kernel("split_judge.comp", args=judged, block=[_THREADS], grid=tile_groups),
        planes.multiply(
            "direct_split.comp" if planes.is_direct else "cooperative_split.comp", [verdicts, rows, columns]
        ),
        _plain(call, "split_rest.comp", [verdicts]),
    ]


def _plain(call: Call, source: str, more: list[Buffer]) -> Pass:
    rows, columns = call.params["BM"], call.params["BN"]
    side = math.gcd(rows, columns, 64)  # so that each of its tiles has one verdict
    tiling = {"BM": side, "BN": side, "BK": 8, "TM": 4, "TN": 4}
    return call.kernel(
        source,
        args=["m", "n", "k", "alpha", "beta", "a", "b", "c", "batch", "modulus", *more],
        block=[side // 4, side // 4],
        grid=call.flat_grid(ceil_div(call.problem.m, side) * ceil_div(call.problem.n, side)),
        defines=tiling | {"JUDGED_ROWS": rows, "JUDGED_COLUMNS": columns},
    )
