"""The passes of `tensor_half`. An operand is read where it lies, if the main loop can do that."""

from matmark.catalog.launch import Call, Pass, ceil_div

from . import matvec
from .tensor_launch import (
    Scheme,
    Source,
    choose_tiling,
    main_passes,
    pack_pass,
    packed,
    stores_in_bulk,
    uses_wgmma,
)

_HALVES = Scheme(
    planes=1, stage_planes=1, sweeps=1, slab_depth=64, wgmma_widths=(256, 208, 128, 64), mma_widths=(128, 64)
)


def passes(call: Call) -> list[Pass]:
    if matvec.applies(call):
        return matvec.passes(call)
    a, b = _source(call, "a"), _source(call, "b")
    tiling = choose_tiling(call, _HALVES, b)
    # Two chunks fit the staging buffers. Without bulk stores, addresses take some of the spare registers.
    room = 0 if not uses_wgmma(call) else 4 if stores_in_bulk(call, tiling) else 2
    held = min(call.params["HELD"], room, ceil_div(tiling.width, 32) - 2)
    main = main_passes(call, "tensor_half.cu", _HALVES, a, b, tiling, more_defines={"HELD": held})
    return [pack_pass(call, "pack_half.cu", a, b), *main] if a.is_packed or b.is_packed else main


def _source(call: Call, name: str) -> Source:
    problem = call.problem
    lines = problem.m if name == "a" else problem.n
    is_across_k = problem.operands[name].column_major == (name == "a")
    starts_on_16_bytes = (lines if is_across_k else problem.k) % 8 == 0
    if starts_on_16_bytes and (uses_wgmma(call) or not is_across_k):
        return Source(
            call.buffers[name], lines, ceil_div(problem.k, 64), is_packed=False, is_across_k=is_across_k
        )
    return packed(call, _HALVES, name)
