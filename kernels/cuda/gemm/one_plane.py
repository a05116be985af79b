"""The launch of a main loop on plain bytes, as exact/one_plane.cuh describes it."""

from dataclasses import replace

from matmark.catalog.launch import Call
from matmark.problems.case import Problem

from .tensor_launch import Scheme

ONE_PLANE = Scheme(
    planes=1,
    stage_planes=1,
    sweeps=1,
    slab_depth=64,
    wgmma_widths=(256, 128, 64),
    mma_widths=(128, 64),
)


def byte_product(call: Call, m: int, n: int, depth: int, **params: int) -> Call:
    """What the main loop sees, whatever the dtype. Its beta rules out bulk stores, which these kernels lack."""
    problem = Problem("gemm", "uint32", m, n, depth // 2, "rcr", beta=1)
    return replace(call, problem=problem, params={**call.params, **params})
