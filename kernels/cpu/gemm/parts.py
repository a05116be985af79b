"""Launches a kernel that is built on parts.h: cuts the product into a part for each thread."""

import math
from typing import NamedTuple

from matmark.catalog.launch import Call, Pass, ceil_div, round_up

_WIDEST_SLIVER, _STRIP_ROWS = 64, 48
_PANEL_BYTES = 256 << 10  # stays in L2
# The most that few_lines.c takes. More columns pay, since thin.c would have to turn a column-major A round.
_FEW_ROWS, _FEW_COLUMNS = 32, 64
_MATVEC_LINES = 4096  # whose sums stay in L1
# Costs, in the time of one multiply-add on vectors: of moving an element from memory, of starting on another
# row there, and of waking the threads or waiting for them.
_PER_ELEMENT, _PER_ROW, _PER_BARRIER = 16, 2048, 100_000


class Part(NamedTuple):
    rows: int
    columns: int
    depths: int


def thin(call: Call) -> Pass:
    part = _cut(call, Part(6, 32, 16))
    most = _PANEL_BYTES // call.problem.output.element.itemsize
    # A few rows use a panel too briefly to hide its reading, so there it is shallow, and made of long rows.
    least = 32 if part.rows <= 24 and not call.problem.operands["b"].column_major else 256
    step = min(
        part.depths, max(least, most // round_up(part.columns, _WIDEST_SLIVER)), most // _WIDEST_SLIVER
    )
    panel = min(most, step * round_up(part.columns, _WIDEST_SLIVER))
    own = panel + _STRIP_ROWS * (step + _WIDEST_SLIVER)
    return _launch(call, "thin.c", part, step, own, {"PANEL": most, "STRIP": _STRIP_ROWS})


def streamed_side(call: Call) -> str | None:
    """The side whose matrix few_lines.c would stream, if its runs in memory are long enough for that to pay."""
    problem = call.problem
    if not problem.operands["b"].column_major and problem.m <= min(_FEW_ROWS, problem.n // 32):
        return "OF_B"
    if problem.operands["a"].column_major and problem.n <= min(_FEW_COLUMNS, problem.m // 8):
        return "OF_A"
    return None


def few_lines(call: Call, side: str) -> Pass:
    problem = call.problem
    few = problem.n if side == "OF_A" else problem.m
    part = _cut(call, Part(32, few, 16) if side == "OF_A" else Part(few, 32, 16))
    most = _PANEL_BYTES // problem.output.element.itemsize // few
    step = round_up(min(most, part.rows if side == "OF_A" else part.columns), _WIDEST_SLIVER)
    defines: dict[str, int | str] = {"MATRIX": side, "MOST_FEW": max(_FEW_ROWS, _FEW_COLUMNS)}
    return _launch(call, "few_lines.c", part, step, few * step, defines)


def matvec(call: Call) -> Pass:
    """Where m or n is 1."""
    side = "OF_A" if call.problem.n == 1 else "OF_B"
    return _launch(
        call, "matvec.c", _cut(call, Part(16, 16, 16)), _MATVEC_LINES, _MATVEC_LINES, {"MATRIX": side}
    )


def _launch(call: Call, source: str, part: Part, step: int, own: int, defines: dict[str, int | str]) -> Pass:
    problem, own = call.problem, round_up(own, _WIDEST_SLIVER)
    splits = ceil_div(problem.k, part.depths)
    is_alone = part == (problem.m, problem.n, problem.k) and _cost(call, part) * problem.batch < _PER_BARRIER
    threads = 1 if is_alone else call.threads
    scratch = call.scratch("own", threads * own * problem.output.element.itemsize)
    partials = call.scratch("partials", splits * problem.output.size_bytes if splits > 1 else 0)
    args = ["m", "n", "k", "alpha", "beta", "a", "b", "c", "batch"]
    return call.kernel(
        source, "gemm", args=[*args, *part, step, scratch, own, threads, partials], defines=defines
    )


def _cut(call: Call, multiples: Part) -> Part:
    """Divides the cheapest side by one prime factor of the threads after another, while that pays."""
    problem = call.problem
    whole = Part(problem.m, problem.n, problem.k)

    def part_of(counts: list[int]) -> Part:
        sides = zip(whole, counts, multiples, strict=True)
        return Part(
            *(min(side, round_up(ceil_div(side, count), multiple)) for side, count, multiple in sides)
        )

    # A large batch keeps the threads about evenly busy as it is.
    parts = call.threads // math.gcd(call.threads, problem.batch) if problem.batch < 4 * call.threads else 1
    counts = [1, 1, 1]
    for factor in _prime_factors(parts):
        cuts = [
            [count * factor if axis == cut else count for axis, count in enumerate(counts)]
            for cut in range(3)
        ]
        counts = min(cuts, key=lambda each: _cost(call, part_of(each)))
    part = part_of(counts)
    return part if _cost(call, part) + _PER_BARRIER < _cost(call, whole) else whole


def _cost(call: Call, part: Part) -> int:
    problem, (rows, columns, depths) = call.problem, part
    a, b = problem.operands["a"], problem.operands["b"]
    sum_of_splits = _moving(rows, columns, problem.n) + _PER_BARRIER if depths < problem.k else 0
    return (
        rows * columns * depths
        + (_moving(depths, rows, problem.m) if a.column_major else _moving(rows, depths, problem.k))
        + (_moving(columns, depths, problem.k) if b.column_major else _moving(depths, columns, problem.n))
        + _moving(rows, columns, problem.n)
        + sum_of_splits
    )


def _moving(rows: int, length: int, pitch: int) -> int:
    return _PER_ELEMENT * rows * length + (_PER_ROW * rows if length < pitch else 0)


def _prime_factors(number: int) -> list[int]:
    """The largest first."""
    factor = next((each for each in range(2, number + 1) if number % each == 0), None)
    return [*_prime_factors(number // factor), factor] if factor else []
