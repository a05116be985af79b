"""Which of our own variants is fastest. Each one's presets or launcher then fit it to the shape."""

from collections.abc import Iterable

from matmark.catalog.device import Device
from matmark.catalog.variant import Variant
from matmark.problems.case import Problem

FASTEST_FIRST = (
    "tensor",
    "tensor_split",
    "tensor_half",
    "cooperative",
    "cooperative_split",
    "cooperative_half",
    "warp_tiled",
    "vectorized",
    "packed",
    "register_tiled",
    "tiled",
    "coalesced",
    "naive",
)
# They give each tile of C to one group, however long k is.
_KEEPING_K_WHOLE = ("cooperative", "cooperative_split", "cooperative_half")
_FEW_ELEMENTS, _LONG_K = 256 * 256, 2048


def fastest_first(
    catalog: Iterable[Variant], device: Device, op: str, dtype: str, accuracy: str | None = None
) -> list[Variant]:
    """Our variants of full accuracy, and those of the lower class `accuracy`."""
    fitting = (
        variant
        for variant in catalog
        if (variant.role, variant.backend, variant.op) == ("own", device.backend, op)
        and variant.name in FASTEST_FIRST
        and dtype in variant.dtypes
        and variant.accuracy in (None, accuracy)
    )

    def rank(variant: Variant) -> tuple[bool, int]:
        is_emulated = device.is_software and variant.engine == "matrix"
        return is_emulated, FASTEST_FIRST.index(variant.name)

    return sorted(fitting, key=rank)


def for_shape(ranked: list[Variant], problem: Problem) -> list[Variant]:
    """A few tiles leave most of a GPU idle, unless k is shared out too. warp_tiled does that."""
    is_deep = problem.m * problem.n <= _FEW_ELEMENTS and problem.k >= _LONG_K
    if not (is_deep and ranked and ranked[0].name in _KEEPING_K_WHOLE):
        return ranked
    return sorted(ranked, key=lambda variant: variant.name != "warp_tiled")
