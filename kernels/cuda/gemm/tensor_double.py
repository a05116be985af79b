"""The passes of `tensor_double`."""

from dataclasses import asdict, dataclass, replace

import numpy as np

from matmark.catalog.launch import Argument, Call, Pass, Unsupported, ceil_div, round_up

from . import matvec
from .splitting import target_for

_SPLITS = (1, 2, 3, 4, 6, 8, 12, 16, 32, 64, 128)
# In cycles of one multiprocessor, which multiplies 128 pairs in each.
_TILE_CYCLES, _EXTRA_PASS_CYCLES, _MEMORY_CYCLES = 3000, 4000, 1800


@dataclass(frozen=True)
class Tiling:
    """The macros of tensor_double.cu: a block's tile, a warp's, the depth of a slab, and that of one product."""

    BM: int
    BN: int
    WM: int
    WN: int
    BK: int
    STAGES: int
    STEP_DEPTH: int
    BLOCKS_PER_SM: int

    def shared_bytes(self, call: Call) -> int:
        a, b, _ = call.problem.operands.values()
        sides = ((self.BM, not a.column_major), (self.BN, b.column_major))
        return 8 * self.STAGES * sum(x * self.BK + 4 * (x if along_k else self.BK) for x, along_k in sides)


# Each with the rough share of the tensor cores' peak that it reaches on Hopper. The second is for less shared memory.
_TILINGS = {
    Tiling(128, 128, 64, 32, 32, 3, 8, 1): 0.95,
    Tiling(128, 128, 32, 32, 16, 4, 4, 1): 0.92,
    Tiling(96, 96, 32, 24, 32, 3, 8, 1): 0.9,
    Tiling(128, 64, 32, 32, 16, 3, 4, 1): 0.89,
    Tiling(64, 64, 32, 32, 16, 3, 4, 3): 0.85,
    Tiling(32, 32, 16, 16, 16, 4, 4, 4): 0.45,
}


def passes(call: Call, guard: Argument | None = None) -> list[Pass]:
    """With a guard, a single pass that runs only where that has turned residues down."""
    fits_32_bits = all(operand.elements < 1 << 31 for operand in call.problem.operands.values())
    if matvec.applies(call) and fits_32_bits:
        return matvec.passes(call)
    forced_splits = 1 if guard else call.params["SPLITS"]
    return _tiled_passes(call, (forced_splits,) if forced_splits else _SPLITS, guard)


def default_passes(call: Call, guard: Argument | None = None) -> list[Pass]:
    """For `residues`, whose params mean other things."""
    params = {"WIDE_MMA": call.params["WGMMA"], "BM": 0, "BN": 0, "SPLITS": 0, "BAND": call.params["BAND"]}
    return passes(replace(call, params=params), guard)


def _tiled_passes(call: Call, allowed_splits: tuple[int, ...], guard: Argument | None) -> list[Pass]:
    problem = call.problem
    tiling, splits = _choose(call, allowed_splits)
    depth_per_split = round_up(ceil_div(problem.k, splits), tiling.BK)
    splits = ceil_div(problem.k, depth_per_split)
    target = target_for(call, splits)
    widths = {
        f"{x.name.upper()}_WIDTH": 1 if (x.rows if x.column_major else x.columns) % 2 else 2
        for x in (problem.operands["a"], problem.operands["b"])
    }
    main = call.kernel(
        "tensor_double.cu",
        "gemm",
        args=[
            *("m", "n", "k", target.alpha, "a", "b", target.beta, target.c),
            *(min(depth_per_split, problem.k), guard or np.uint64(0)),
        ],
        block=[32 * (tiling.BM // tiling.WM) * (tiling.BN // tiling.WN)],
        grid=[ceil_div(problem.m, tiling.BM) * ceil_div(problem.n, tiling.BN), splits],
        defines=asdict(tiling) | widths | {"IS_GUARDED": guard is not None},
        shared_bytes=tiling.shared_bytes(call),
    )
    return [main, *target.finish]


def _choose(call: Call, allowed_splits: tuple[int, ...]) -> tuple[Tiling, int]:
    """The params BM and BN force a choice, unless they are 0."""
    problem, units = call.problem, call.device.compute_units
    latency = _MEMORY_CYCLES * (8 * (problem.m + problem.n) * problem.k > call.device.cache_bytes)

    def estimate_cycles(tiling: Tiling, splits: int, efficiency: float) -> float:
        tiles = ceil_div(problem.m, tiling.BM) * ceil_div(problem.n, tiling.BN) * splits
        multiplying = ceil_div(tiles, units) * tiling.BM * tiling.BN * ceil_div(problem.k, splits) / 128
        summing = _EXTRA_PASS_CYCLES + splits * problem.m * problem.n / (0.75 * units)
        waves = ceil_div(tiles, units * tiling.BLOCKS_PER_SM)
        # A block that has its multiprocessor to itself has too few slabs in flight to hide the memory.
        waiting = waves * ceil_div(problem.k, splits * tiling.BK) * latency / (tiling.STAGES - 1)
        return max(multiplying / efficiency, waiting) + waves * _TILE_CYCLES + (summing if splits > 1 else 0)

    options = [
        (tiling, splits, efficiency)
        for tiling, efficiency in _TILINGS.items()
        if tiling.shared_bytes(call) <= call.device.shared_bytes
        if call.params["BM"] in (0, tiling.BM) and call.params["BN"] in (0, tiling.BN)
        for splits in allowed_splits
    ]
    if not options:
        tiles = ", ".join(dict.fromkeys(f"{x.BM}×{x.BN}" for x in _TILINGS))
        raise Unsupported(
            f"its BM×BN must be one of {tiles} that fits the device, or 0 to leave the choice to it"
        )
    return min(options, key=lambda option: estimate_cycles(*option))[:2]
