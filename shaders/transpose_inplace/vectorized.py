"""Settles at compile time whether rows are whole vectors. With both ways in it, the shader is slower."""

from matmark.catalog.launch import Call, Pass, ceil_div


def passes(call: Call) -> list[Pass]:
    row_bytes = call.problem.n * call.problem.output.element.itemsize
    tiles = ceil_div(call.problem.n, call.params["TILE"])
    swap = call.kernel(
        "vectorized.comp",
        args=["n", "a", "batch"],
        block=[call.params["THREADS"]],
        grid=call.flat_grid(call.problem.batch * tiles * (tiles // 2 + 1)),
        defines={"WHOLE_VECTORS": row_bytes % 16 == 0},
    )
    return [swap]
