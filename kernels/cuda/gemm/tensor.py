"""The passes of `tensor`: split into bytes, then multiply."""

from matmark.catalog.launch import Call, Pass

from . import matvec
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
    a, b = (packed(call, _BYTES, name) for name in "ab")
    main = main_passes(call, "tensor.cu", _BYTES, a, b, choose_tiling(call, _BYTES, b))
    return [pack_pass(call, "pack_bytes.cu", _BYTES, a, b), *main]
