"""The passes of `tensor`: split into bytes, then multiply."""

from dataclasses import replace

import numpy as np

from matmark.catalog.launch import Call, Pass, ceil_div, round_up

from . import matvec
from .blocks import scratch_budget_bytes, window_of
from .splitting import Target, starting_early
from .tensor_launch import Scheme, choose_tiling, main_passes, pack_pass, packed

_BYTES = Scheme(
    planes=4,
    stage_planes=1,
    sweeps=10,
    slab_depth=128,
    wgmma_widths=(256, 208, 128, 64),
    mma_widths=(128, 64),
)
_SPLIT_LINES = 8


def passes(call: Call) -> list[Pass]:
    if matvec.applies(call):
        return matvec.passes(call)
    for levels in range(call.params["STRASSEN"], 0, -1):
        strassen = _strassen_passes(replace(call, params={**call.params, "STRASSEN": levels}))
        scratch = {buffer for each in strassen for buffer in each.buffers} - set(call.buffers.values())
        if sum(buffer.size_bytes for buffer in scratch) <= scratch_budget_bytes(call):
            return strassen
    a, b = (packed(call, _BYTES, name) for name in "ab")
    main = main_passes(call, "tensor.cu", _BYTES, a, b, choose_tiling(call, _BYTES, b))
    return [pack_pass(call, "pack_bytes.cu", a, b), *main]


def _strassen_passes(call: Call) -> list[Pass]:
    problem, cuts, count = call.problem, 2 ** call.params["STRASSEN"], 7 ** call.params["STRASSEN"]
    rows, columns = (round_up(ceil_div(side, cuts), _SPLIT_LINES) for side in (problem.m, problem.n))
    slabs = ceil_div(problem.k, cuts * _BYTES.slab_depth)
    factors = replace(
        call,
        problem=replace(problem, m=rows, n=columns, k=count * slabs * _BYTES.slab_depth),
        params={**call.params, "SPLITS": count},
    )
    a, b = (packed(factors, _BYTES, name) for name in "ab")
    split_a, split_b = (
        call.kernel(
            "exact/split_strassen.cu",
            "split",
            args=[window.name, window.argument, source.buffer, source.lines, slabs],
            block=[32 * _SPLIT_LINES],
            grid=[source.lines // _SPLIT_LINES * slabs],
            defines=window.defines,
        )
        for window, source in ((window_of(call, "a"), a), (window_of(call, "b"), b))
    )
    products = call.scratch("products", count * rows * columns * 4)
    join = call.kernel(
        "exact/join_strassen.cu",
        "join",
        args=["m", "n", rows, columns, "alpha", products, "beta", "c"],
        block=[128],
        grid=[ceil_div(rows * columns, 4 * 128)],
    )
    target = Target(np.uint32(1), np.uint32(0), products, [starting_early(call, join)])
    main = main_passes(factors, "tensor.cu", _BYTES, a, b, choose_tiling(factors, _BYTES, b), target=target)
    return [split_a, starting_early(call, split_b), *main]
