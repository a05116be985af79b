"""Launches a kernel that is built on blocks.h, with the memory for its copies of A and B."""

from matmark.catalog.launch import Call, Pass, round_up

_WIDEST_SLIVER = 64
_LEAST_SHARED_WORK = 256**3  # below this, the threads' barriers cost more than an uneven share of a batch


def blocked(call: Call, source: str, chunk: int, a_bytes: int, b_bytes: int, **defines: int) -> Pass:
    """`a_bytes` and `b_bytes` are those of a packed element, and depths are padded to a multiple of `chunk`."""
    problem, params = call.problem, call.params
    depths = round_up(min(problem.k, params["KC"]), chunk)
    sizes = [
        round_up((min(lines, most) + _WIDEST_SLIVER) * depths * element_bytes, 64)
        for lines, most, element_bytes in (
            (problem.m, params["MC"], a_bytes),
            (problem.n, params["NC"], b_bytes),
        )
    ]
    is_alone = problem.batch > 1 and problem.m * problem.n * problem.k <= _LEAST_SHARED_WORK
    copies = call.threads if is_alone else 2
    packed = [call.scratch(f"packed_{name}", copies * size) for name, size in zip("ab", sizes, strict=True)]
    return call.kernel(
        source,
        "gemm",
        args=[
            "m",
            "n",
            "k",
            "alpha",
            "beta",
            "a",
            "b",
            "c",
            "batch",
            "modulus",
            *packed,
            *sizes,
            int(is_alone),
        ],
        defines={"CHUNK": chunk, "A_BYTES": a_bytes, "B_BYTES": b_bytes, **defines},
    )
