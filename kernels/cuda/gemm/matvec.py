"""The launch of matvec.cu, which the fast variants use where m or n is 1."""

from matmark.catalog.launch import Call, Pass, ceil_div, round_up

from .splitting import target_for

_THREADS = 256
_BLOCKS_PER_SM = 8
_LEAST_LOADS = 16  # per thread, for a share of k to be worth a block


def applies(call: Call) -> bool:
    return min(call.problem.m, call.problem.n) == 1


def passes(call: Call) -> list[Pass]:
    problem, k = call.problem, call.problem.k
    matrix, vector, lines = ("a", "b", problem.m) if problem.n == 1 else ("b", "a", problem.n)
    along_k = lines == 1 or problem.operands[matrix].column_major == (matrix == "b")
    widest = 16 // problem.operands[matrix].element.itemsize
    width = widest if (k if along_k else lines) % widest == 0 else 1
    if along_k:
        depth_threads = _THREADS if k >= 2048 * width else 32 if k >= 32 else 1
        block, block_lines = [depth_threads, _THREADS // depth_threads], _THREADS // depth_threads
    else:
        depth_threads = 8 if k >= 32 else 1
        block, block_lines = [_THREADS // depth_threads, depth_threads], _THREADS // depth_threads * width

    blocks, step = ceil_div(lines, block_lines), depth_threads * (width if along_k else 1)
    wanted = max(1, min(_BLOCKS_PER_SM * call.device.compute_units // blocks, k // (_LEAST_LOADS * step)))
    depth_per_split = min(k, round_up(ceil_div(k, wanted), step))
    splits = ceil_div(k, depth_per_split)
    target = target_for(call, splits)
    main = call.kernel(
        "matvec.cu",
        "matvec",
        args=[lines, k, target.alpha, matrix, vector, target.beta, target.c, depth_per_split],
        block=block,
        grid=[blocks, splits],
        defines={"ALONG_K": along_k, "WIDTH": width},
    )
    return [main, *target.finish]
