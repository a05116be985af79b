"""What the tensor kernels' launchers share: the choice of a tile, packing, and the main pass."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from matmark.catalog.launch import Argument, Buffer, Call, Pass, TensorMap, Unsupported, ceil_div

from .splitting import Target, starting_early, target_for

_BM, _SLAB_BYTES = 128, 128
_PACK_LINES = 64
_STAGING_BYTES, _BARRIER_BYTES = 32 << 10, 256
# In cycles of one multiprocessor.
_TILE_CYCLES, _EXTRA_PASS_CYCLES = 1500, 4000
_SPLITS = (1, 2, 3, 4, 6, 8, 12, 16, 32, 64, 128)


@dataclass(frozen=True)
class Scheme:
    """tensor_cores/tiling.cuh explains the first four."""

    planes: int
    stage_planes: int
    sweeps: int
    slab_depth: int
    wgmma_widths: tuple[int, ...]  # the values of BN that its registers allow
    mma_widths: tuple[int, ...]
    can_split_k: bool = True


@dataclass(frozen=True)
class Source:
    """A or B as the main loop reads it."""

    buffer: Buffer
    lines: int
    slabs: int
    is_packed: bool
    is_across_k: bool = False


@dataclass(frozen=True)
class Tiling:
    width: int
    cluster: int
    splits: int


def uses_wgmma(call: Call) -> bool:
    return call.device.compute_capability == 90 and bool(call.params["WGMMA"])


def stores_in_bulk(call: Call, tiling: Tiling) -> bool:
    is_aligned = call.problem.n % 4 == 0 and tiling.width % 32 == 0
    return uses_wgmma(call) and is_aligned and call.problem.beta == 0 and tiling.splits == 1


def packed(call: Call, scheme: Scheme, name: str) -> Source:
    lines = call.problem.m if name == "a" else call.problem.n
    slabs = _slabs(call, scheme)
    buffer = call.scratch(f"packed_{name}", slabs * scheme.planes * lines * _SLAB_BYTES)
    return Source(buffer, lines, slabs, is_packed=True)


def pack_pass(
    call: Call, source: str, a: Source, b: Source, more_args: Sequence[Argument | int] = ()
) -> Pass:
    a_blocks, b_blocks = (x.is_packed * ceil_div(x.lines, _PACK_LINES) * x.slabs for x in (a, b))
    args = ["m", "n", "k", "a", "b", a_blocks, a.buffer, b.buffer, *more_args]
    return call.kernel(
        f"tensor_cores/{source}",
        "pack",
        args=args,
        block=[256],
        grid=[a_blocks + b_blocks],
        defines={"PACK_LINES": _PACK_LINES},
    )


def choose_tiling(call: Call, scheme: Scheme, b: Source) -> Tiling:
    """The params BN, CLUSTER and SPLITS force a choice, unless they are 0."""
    wgmma = uses_wgmma(call)
    widths = [
        x for x in (scheme.wgmma_widths if wgmma else scheme.mma_widths) if not (b.is_across_k and x % 64)
    ]
    if call.params["BN"] not in (0, *widths):
        raise Unsupported(f"its BN must be one of {widths} here, or 0 to leave the choice to it")
    if call.params["CLUSTER"] not in (0, 1, 2):
        raise Unsupported("its CLUSTER must be 1 or 2, or 0 to leave the choice to it")
    forced_splits = call.params.get("SPLITS", 0) if scheme.can_split_k else 1
    options = [
        Tiling(width, cluster, min(splits, _slabs(call, scheme)))
        for width in ([call.params["BN"]] if call.params["BN"] else widths)
        for cluster in ([1] if not wgmma else [call.params["CLUSTER"]] if call.params["CLUSTER"] else [2, 1])
        for splits in ([forced_splits] if forced_splits else _SPLITS)
    ]
    return min(options, key=lambda tiling: _cycles(call, scheme, tiling))


def main_passes(
    call: Call,
    source: str,
    scheme: Scheme,
    a: Source,
    b: Source,
    tiling: Tiling,
    more_args: Sequence[Argument] = (),
    more_defines: Mapping[str, int] | None = None,
    target: Target | None = None,
) -> list[Pass]:
    problem, wgmma = call.problem, uses_wgmma(call)
    target = target or target_for(call, tiling.splits)
    stage_bytes = scheme.stage_planes * (_BM + tiling.width) * _SLAB_BYTES
    beside_bytes = _STAGING_BYTES + _BARRIER_BYTES if wgmma else 0
    stages = max(2, min(8 if wgmma else 3, (call.device.shared_bytes - beside_bytes) // stage_bytes))
    bulk_store = stores_in_bulk(call, tiling)
    operands = [a.buffer, b.buffer, target.c]
    clusters = _work_items(call, tiling)
    if wgmma:
        operands[:2] = _map(call, scheme, a, _BM), _map(call, scheme, b, tiling.width // tiling.cluster)
        clusters = min(clusters, call.device.compute_units // tiling.cluster)
    if bulk_store:
        sizes = (problem.n, problem.m)
        operands[2] = TensorMap(call.buffers["c"], "uint32", sizes, (4 * problem.n,), (32, 16), 128)
    defines = {"WGMMA": wgmma, "BN": tiling.width, "CLUSTER": tiling.cluster, "STAGES": stages}
    defines |= {"A_PACKED": a.is_packed, "A_ACROSS_K": a.is_across_k, "BULK_STORE": bulk_store}
    defines |= {"B_PACKED": b.is_packed, "B_ACROSS_K": b.is_across_k, **(more_defines or {})}
    defines |= {"A_COL_MAJOR": 0, "B_COL_MAJOR": 0}  # it reads neither, and one build then serves all layouts
    main = call.kernel(
        source,
        "gemm",
        args=[*operands, "m", "n", "k", tiling.splits, target.alpha, target.beta, *more_args],
        block=[384 if wgmma else 256],
        grid=[clusters * tiling.cluster],
        defines=defines,
        shared_bytes=stages * stage_bytes + beside_bytes,
    )
    return [starting_early(call, main) if a.is_packed or b.is_packed else main, *target.finish]


def _map(call: Call, scheme: Scheme, source: Source, box_lines: int) -> TensorMap:
    lines, k = source.lines, call.problem.k
    if source.is_packed:
        sizes = (_SLAB_BYTES, lines, source.slabs * scheme.planes)
        strides = (_SLAB_BYTES, _SLAB_BYTES * lines)
        return TensorMap(source.buffer, "uint8", sizes, strides, (_SLAB_BYTES, box_lines, 1), 128)
    sizes, box = ((lines, k, 1), (64, 64, 1)) if source.is_across_k else ((k, lines, 1), (64, box_lines, 1))
    return TensorMap(source.buffer, "uint16", sizes, (2 * sizes[0], 2 * lines * k), box, 128)


def _cycles(call: Call, scheme: Scheme, tiling: Tiling) -> float:
    """A rough time, good for ranking."""
    problem, units = call.problem, call.device.compute_units
    waves = ceil_div(_work_items(call, tiling), units // tiling.cluster)
    products = scheme.sweeps * (2 * scheme.stage_planes - 1)
    # A slab takes as long as its products or its bytes do, and bytes cost power even where they are hidden.
    multiplying = products * 4 * tiling.width
    loading = scheme.sweeps * scheme.stage_planes * (_BM + tiling.width / tiling.cluster) * _SLAB_BYTES / 40
    slab_cycles = max(multiplying, loading) + 0.2 * loading
    cycles = waves * (ceil_div(_slabs(call, scheme), tiling.splits) * slab_cycles + _TILE_CYCLES)
    summing = _EXTRA_PASS_CYCLES + tiling.splits * problem.m * problem.n / (1.5 * units)
    return cycles + (summing if tiling.splits > 1 else 0)


def _work_items(call: Call, tiling: Tiling) -> int:
    rows = ceil_div(call.problem.m, _BM * tiling.cluster)
    return rows * ceil_div(call.problem.n, tiling.width) * tiling.splits


def _slabs(call: Call, scheme: Scheme) -> int:
    return ceil_div(call.problem.k, scheme.slab_depth)
