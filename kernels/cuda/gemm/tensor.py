"""The passes of `tensor`: split into bytes, then multiply."""

from dataclasses import replace

import numpy as np

from matmark.catalog.launch import Call, Pass, ceil_div, round_up

from . import matvec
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


def passes(call: Call) -> list[Pass]:
    if matvec.applies(call):
        return matvec.passes(call)
    if call.params["STRASSEN"]:
        return _strassen_passes(call)
    a, b = (packed(call, _BYTES, name) for name in "ab")
    main = main_passes(call, "tensor.cu", _BYTES, a, b, choose_tiling(call, _BYTES, b))
    return [pack_pass(call, "pack_bytes.cu", a, b), *main]


def _strassen_passes(call: Call) -> list[Pass]:
    problem = call.problem
    half_m, half_n = ceil_div(problem.m, 2), round_up(ceil_div(problem.n, 2), 4)
    half_slabs = ceil_div(problem.k, 2 * _BYTES.slab_depth)
    seven = replace(
        call,
        problem=replace(problem, m=half_m, n=half_n, k=7 * half_slabs * _BYTES.slab_depth),
        params={**call.params, "SPLITS": 7},
    )
    a, b = (packed(seven, _BYTES, name) for name in "ab")
    pack = pack_pass(call, "strassen.cu", a, b, [half_m, half_n, half_slabs])
    products = call.scratch("products", 7 * half_m * half_n * 4)
    combine = call.kernel(
        "tensor_cores/strassen.cu",
        "combine",
        args=["m", "n", half_m, half_n, "alpha", products, "beta", "c"],
        block=[256],
        grid=[ceil_div(half_m * half_n, 4 * 256)],
        defines=pack.defines,
    )
    target = Target(np.uint32(1), np.uint32(0), products, [starting_early(call, combine)])
    return [
        pack,
        *main_passes(seven, "tensor.cu", _BYTES, a, b, choose_tiling(seven, _BYTES, b), target=target),
    ]
