"""What one kernel is measured beside: our best on its device, a peer, and its op's limit."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from matmark.catalog.device import Device
from matmark.catalog.ladder import fastest_first
from matmark.catalog.recipe import make_recipe
from matmark.catalog.variant import Variant
from matmark.declared_backends import BACKENDS
from matmark.errors import Unsupported
from matmark.measure.discovery import discover
from matmark.problems.case import Problem


def lineup_for(
    mine: Variant, device: Device, problem: Problem, catalog: Sequence[Variant]
) -> Iterator[tuple[Variant, Device]]:
    """None is of a lower accuracy class than the kernel itself."""
    for role in ("own", "peer", "limit"):
        fitting = (
            (variant, place)
            for place in (_same_hardware(device, catalog) if role == "peer" else [device])
            for variant in fastest_first(catalog, place, problem, mine.accuracy, role)
            if (role == "own" or variant != mine) and _takes(variant, place, problem)
        )
        if (best := next(fitting, None)) and best[0] != mine:
            yield best


def _same_hardware(device: Device, catalog: Sequence[Variant]) -> Iterator[Device]:
    """Itself, then what other APIs with peers call it. A software driver's hardware is the CPU."""
    yield device
    with_peers = {each.backend for each in catalog if each.role == "peer"} - {device.backend}
    others = [
        name for name, each in BACKENDS.items() if name in with_peers and each.is_host == device.is_software
    ]
    if not device.is_host:
        yield from (each for each in discover(others).devices if each.is_host or device.is_same_gpu(each))


def _takes(variant: Variant, device: Device, problem: Problem) -> bool:
    own = replace(problem, op=variant.op)
    try:
        make_recipe(variant, own, device, variant.default_params(own, device))
    except Unsupported:
        return False
    return True
