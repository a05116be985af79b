"""Chooses warp_tiled.cu's tile, and into how many shares it divides k."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from matmark.catalog.launch import Argument, Call, Pass, ceil_div, round_up

from . import matvec
from .splitting import target_for


@dataclass(frozen=True)
class Tiling:
    """The kernel's macros."""

    BM: int
    BN: int
    BK: int
    TM: int
    TN: int
    STAGES: int
    BLOCKS_PER_SM: int
    LANES_M: int = 4
    ORDER: int = 0


# With each, the share of the multipliers' peak that it reaches on a full GPU.
_TILINGS = {
    Tiling(128, 256, 16, 8, 16, 3, 1): 0.80,
    Tiling(128, 128, 16, 8, 8, 3, 2): 0.76,
    Tiling(128, 64, 16, 8, 8, 3, 3): 0.72,
    Tiling(64, 64, 16, 8, 4, 4, 4): 0.60,
    Tiling(32, 32, 32, 4, 4, 3, 8): 0.40,
}
# In cycles of one multiprocessor.
_BLOCK_CYCLES, _EXTRA_PASS_CYCLES = 2000, 3000
_SPLITS = (1, 2, 3, 4, 6, 8, 12, 16, 32, 64, 128, 256, 512)


def passes(call: Call) -> list[Pass]:
    if matvec.applies(call):
        return matvec.passes(call)
    chosen = {name: call.params[name] for name in asdict(next(iter(_TILINGS))) if call.params.get(name)}
    options = [
        (replace(tiling, **chosen), efficiency, splits)
        for tiling, efficiency in _TILINGS.items()
        for splits in ([call.params["SPLITS"]] if call.params.get("SPLITS") else _SPLITS)
    ]
    fitting = [each for each in options if _shared_bytes(call, each[0]) <= call.device.shared_bytes]
    tiling, _, wanted = min(fitting or options, key=lambda option: _cycles(call, *option))

    k = call.problem.k
    depth_per_split = min(k, round_up(ceil_div(k, wanted), tiling.BK))
    splits = ceil_div(k, depth_per_split)
    target = target_for(call, splits)
    args = ["m", "n", "k", target.alpha, "a", "b", target.beta, target.c, depth_per_split]
    return [tiled_pass(call, "warp_tiled.cu", "gemm", tiling, args, splits), *target.finish]


def tiled_pass(
    call: Call, source: str, entry: str, tiling: Tiling, args: Sequence[Argument | str | int], splits: int = 1
) -> Pass:
    """A kernel that is built on warp_tiled.cuh."""
    problem = call.problem
    a, b, _ = problem.operands.values()
    widths = {
        "A_WIDTH": 4 if a.column_major and problem.m % 4 == 0 else 1,
        "B_WIDTH": 4 if not b.column_major and problem.n % 4 == 0 else 1,
    }
    return call.kernel(
        source,
        entry,
        args=args,
        block=[_threads(tiling)],
        grid=[_tiles(call, tiling), splits],
        defines=asdict(tiling) | widths,
        shared_bytes=_shared_bytes(call, tiling),
    )


def _cycles(call: Call, tiling: Tiling, efficiency: float, splits: int) -> float:
    """A rough time, good for ranking."""
    problem, units = call.problem, call.device.compute_units
    blocks_per_unit = ceil_div(_tiles(call, tiling) * splits, units)
    depth = round_up(ceil_div(problem.k, splits), tiling.BK)
    # Each of a multiprocessor's four schedulers needs two warps to stay busy.
    warps = min(blocks_per_unit, tiling.BLOCKS_PER_SM) * _threads(tiling) / 32
    busy = min(1.0, warps / 5, 0.6 + warps / 20)
    cycles = blocks_per_unit * tiling.BM * tiling.BN * (depth + 16) / (128 * efficiency * busy)
    cycles += ceil_div(blocks_per_unit, tiling.BLOCKS_PER_SM) * _BLOCK_CYCLES
    return cycles + (_EXTRA_PASS_CYCLES + splits * problem.m * problem.n / (2 * units) if splits > 1 else 0)


def _threads(tiling: Tiling) -> int:
    return tiling.BM // tiling.TM * (tiling.BN // tiling.TN)


def _tiles(call: Call, tiling: Tiling) -> int:
    return ceil_div(call.problem.m, tiling.BM) * ceil_div(call.problem.n, tiling.BN)


def _shared_bytes(call: Call, tiling: Tiling) -> int:
    return tiling.STAGES * tiling.BK * (tiling.BM + tiling.BN + 8) * 4
