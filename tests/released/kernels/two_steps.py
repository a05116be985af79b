"""A launcher that touches all that the manual and the built-in launchers showed at format version 1."""

from dataclasses import replace

from matmark.catalog.device import Device, MatrixShape
from matmark.catalog.launch import Argument, Buffer, Call, Pass, TensorMap, Unsupported, ceil_div, round_up
from matmark.catalog.thin import ThinProducts
from matmark.problems.case import Problem


def passes(call: Call) -> list[Pass]:
    problem, device, b = call.problem, call.device, call.problem.operands["b"]
    assert problem == Problem("gemm", "uint32", problem.m, problem.n, problem.k, "rrr", problem.alpha, 0)
    assert (b.rows, b.columns, b.element.itemsize, b.column_major) == (problem.k, problem.n, 4, False)
    assert problem.transposed().m == problem.output.columns
    assert isinstance(device, Device)
    assert MatrixShape("uint8", 16, 16, 32) not in device.matrix_shapes
    assert ThinProducts(tiled=("a.cl", "gemm"), matvec=("b.cl", "matvec")).matvec_passes
    assert call.flat_grid(ceil_div(call.threads, call.threads)) == (1, 1)
    if problem.m > 1000:
        raise Unsupported("it is for small products")
    turned: Buffer = call.scratch("turned", round_up(call.buffers["b"].size_bytes, 64) + call.params["SPARE"])
    assert TensorMap(turned, "uint32", (4, 4), (16,), (4, 4), 0).buffer is turned
    alpha: Argument = call.argument("alpha")
    arguments = [problem.m, "n", "k", alpha, "a", turned, "c"]
    options = {"block": [1], "grid": [1], "defines": {"START": 0}, "shared_bytes": 0}
    return [
        call.kernel("two_steps.c", "turn", args=["k", "n", "b", turned], **options),
        replace(
            call.kernel("two_steps.c", "scale_and_multiply", args=arguments, **options), starts_early=False
        ),
    ]
