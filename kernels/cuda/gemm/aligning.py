"""The launch of align_rows.cu."""

from collections.abc import Mapping

from matmark.catalog.launch import Argument, Buffer, Call, Pass, ceil_div, round_up

_THREADS = 256


def aligned_pitch(row_elements: int) -> int:
    """For a 16-bit operand, or 0 if it needs no copy. Rows fill whole lines of the cache, where that adds little."""
    return round_up(row_elements, 64 if row_elements > 256 else 8) if row_elements % 8 else 0


def aligned_buffer(call: Call, name: str, pitch: int) -> Buffer:
    """Room for A or B, with `pitch` elements from one row in memory to the next."""
    rows, _ = _sides_in_memory(call, name)
    return call.scratch(f"aligned_{name}", rows * pitch * call.problem.operands[name].element.itemsize)


def aligning_passes(call: Call, pitches: Mapping[str, int]) -> list[Pass]:
    """Fills the aligned buffer of each operand that has a pitch."""
    args: list[Argument | str | int] = []
    blocks = []
    for name in "ab":
        rows, columns = _sides_in_memory(call, name)
        pitch = pitches.get(name, 0)
        pieces = pitch * call.problem.operands[name].element.itemsize // 16
        args += [name, aligned_buffer(call, name, pitch) if pitch else name, rows, columns, pieces]
        blocks.append(ceil_div(rows * pieces, _THREADS))
    if not any(blocks):
        return []
    align = call.kernel(
        "align_rows.cu",
        "align_rows",
        args=[blocks[0], *args],
        block=[_THREADS],
        grid=[sum(blocks)],
        defines={"A_COL_MAJOR": 0, "B_COL_MAJOR": 0},  # one build serves all layouts
    )
    return [align]


def _sides_in_memory(call: Call, name: str) -> tuple[int, int]:
    """With a batch's matrices one below the other."""
    operand = call.problem.operands[name]
    rows, columns = (
        (operand.columns, operand.rows) if operand.column_major else (operand.rows, operand.columns)
    )
    return call.problem.batch * rows, columns
