"""Picks the transpose that fits the shape. Each of them touches global memory only in aligned pieces."""

from matmark.catalog.launch import Call, Pass, ceil_div

_ARGS = ("m", "n", "a", "b", "batch")
_VECTOR_BYTES, _SECTOR_BYTES = 16, 32
# thin.cu: its threads, and the vectors that each has in flight.
_RUN_THREADS, _RUN_TURNS = 256, 4
# By the bytes of an element. More columns would leave spans so short that their ragged ends cost too much.
_MOST_THIN_COLUMNS = {1: 32, 2: 24, 4: 16, 8: 16}
# shifted.cu: its tile, in words.
_ACROSS, _DOWN = 32, 64


def passes(call: Call) -> list[Pass]:
    m, n, element_bytes = call.problem.m, call.problem.n, call.problem.output.element.itemsize
    width = _VECTOR_BYTES // element_bytes
    if m * n <= (_RUN_THREADS * _RUN_TURNS - 1) * width:
        return [_small(call, width)]
    if m % width == 0 and n % width == 0 and 2 * min(m, n) >= call.params["TILE"]:
        return [_aligned(call)]
    # Fewer rows would leave half of a shifted tile empty.
    if n <= _MOST_THIN_COLUMNS[element_bytes] or (m <= n and 2 * m <= _DOWN * ceil_div(4, element_bytes)):
        return [_thin(call, width)]
    return [_shifted(call, element_bytes)]


def _aligned(call: Call) -> Pass:
    problem, tile = call.problem, call.params["TILE"]
    blocks = problem.batch * ceil_div(problem.m, tile) * ceil_div(problem.n, tile)
    return call.kernel(
        "vectorized.cu", "transpose", args=_ARGS, block=[call.params["THREADS"]], grid=[blocks]
    )


def _shifted(call: Call, element_bytes: int) -> Pass:
    problem, packed = call.problem, ceil_div(4, element_bytes)
    align = _SECTOR_BYTES // (packed * element_bytes)
    tiles_down = ceil_div(problem.m + align * packed, _DOWN * packed)
    return call.kernel(
        "shifted.cu",
        "transpose",
        args=[*_ARGS, tiles_down],
        block=[512 if element_bytes == 1 else 256],
        grid=[problem.batch * tiles_down * ceil_div(problem.n, _ACROSS * packed)],
        defines={"ACROSS": _ACROSS, "DOWN": _DOWN, "ALIGN": align},
    )


def _thin(call: Call, width: int) -> Pass:
    problem = call.problem
    short, long = sorted((problem.m, problem.n))
    vectors = _RUN_THREADS * _RUN_TURNS // short
    # A span that starts anywhere touches one vector more. Whole sectors keep the next block's as aligned as this.
    share = (vectors - 1) // 2 * 2 * width
    entry = "few_rows" if problem.m == short else "few_columns"
    return _runs(call, entry, [share, vectors], problem.batch * ceil_div(long, share))


def _small(call: Call, width: int) -> Pass:
    problem = call.problem
    share = (_RUN_THREADS * _RUN_TURNS - 1) * width // (problem.m * problem.n)
    return _runs(call, "small", [share], ceil_div(problem.batch, share))


def _runs(call: Call, entry: str, sizes: list[int], blocks: int) -> Pass:
    return call.kernel(
        "thin.cu",
        entry,
        args=[*_ARGS, *sizes],
        block=[_RUN_THREADS],
        grid=[blocks],
        defines={"TURNS": _RUN_TURNS},
    )
