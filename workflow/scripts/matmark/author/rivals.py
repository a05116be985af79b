"""What one kernel is measured beside: our best on its device, a peer, and for a transpose the copy."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from matmark.catalog.device import Device
from matmark.catalog.ranking import fastest_first, for_shape
from matmark.catalog.recipe import make_recipe
from matmark.catalog.variant import Variant
from matmark.errors import Unsupported
from matmark.measure.discovery import discover
from matmark.problems.case import Problem

_PEERS_FASTEST_FIRST = ("cublas_tf32", "cublas", "cupy", "clblast", "numpy_limbs", "numpy")


@dataclass(frozen=True)
class Entrant:
    variant: Variant
    device: Device

    def problem_for(self, problem: Problem) -> Problem:
        return replace(problem, op=self.variant.op)


def rivals_of(mine: Entrant, problem: Problem, catalog: Sequence[Variant]) -> Iterator[Entrant]:
    """None is of a lower accuracy class than the kernel itself."""
    variant, device = mine.variant, mine.device
    ours = for_shape(fastest_first(catalog, device, problem.op, problem.dtype, variant.accuracy), problem)
    if (best := _first_fitting(ours, device, problem)) and best.variant != variant:
        yield best
    others = [
        each
        for each in catalog
        if each.serves(problem.op, problem.dtype) and each.accuracy in (None, variant.accuracy)
        if each != variant
    ]
    peers = sorted((each for each in others if each.role == "peer"), key=_peer_rank)
    on_any_api = (_first_fitting(peers, each, problem) for each in _same_hardware(device))
    if peer := next(filter(None, on_any_api), None):
        yield peer
    if limit := _first_fitting([each for each in others if each.role == "limit"], device, problem):
        yield limit


def _peer_rank(peer: Variant) -> int:
    return (*_PEERS_FASTEST_FIRST, peer.name).index(peer.name)


def _same_hardware(device: Device) -> Iterator[Device]:
    """Itself, then what other APIs call it. A software driver's hardware is the CPU."""
    yield device
    if device.is_software:
        yield from discover(["cpu"]).devices
    elif device.backend != "cpu":
        others = [backend for backend in ("cuda", "opencl") if backend != device.backend]
        yield from filter(device.is_same_gpu, discover(others).devices)


def _first_fitting(variants: Sequence[Variant], device: Device, problem: Problem) -> Entrant | None:
    for entrant in (Entrant(variant, device) for variant in variants if variant.backend == device.backend):
        own = entrant.problem_for(problem)
        try:
            make_recipe(entrant.variant, own, device, entrant.variant.default_params(own, device))
        except Unsupported:
            continue
        return entrant
    return None
