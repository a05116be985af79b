"""Fits matrix.comp to the largest product that the device offers."""

from matmark.catalog.launch import Call, Pass, Unsupported


def passes(call: Call) -> list[Pass]:
    problem, tile = call.problem, call.params["TILE"]
    piece, piece_bytes = ("uint8", 1) if problem.dtype == "uint32" else ("float16", 2)
    fitting = [
        shape
        for shape in call.device.matrix_shapes
        if shape.element == piece and not (tile % shape.m or tile % shape.n or problem.k % shape.k)
    ]
    if not fitting:
        raise Unsupported(f"the device's VK_KHR_cooperative_matrix has no fitting product of {piece}")
    shape = max(fitting, key=lambda shape: shape.m * shape.n * shape.k)
    sizes = {"MATRIX_M": shape.m, "MATRIX_N": shape.n, "MATRIX_K": shape.k, "DEPTH": problem.k}
    return [
        call.kernel(
            "matrix.comp",
            args=["n", "alpha", "a", "b", "c"],
            block=[4 * call.device.subgroup_size],
            grid=[problem.m * problem.n // (4 * tile * tile)],
            defines=sizes | {"PIECE_BYTES": piece_bytes},
        )
    ]
