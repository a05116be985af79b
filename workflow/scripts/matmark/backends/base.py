"""What a back end offers. It knows nothing of statistics, references or result files.

A session has one in-order queue. `fill`, `copy`, `start` and `time_later` may return before they are done.
All else waits.
Faults arrive as the types in matmark.errors.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, TypeVar

import numpy as np

from matmark.catalog.device import Device
from matmark.catalog.launch import Pass
from matmark.catalog.recipe import Part
from matmark.errors import Unsupported
from matmark.problems.case import Problem

# A region that is bound to a kernel starts at a multiple of this, which suits every API.
ALIGNMENT_BYTES = 4096
PEEK_BYTES = 16 << 20

Binder = TypeVar("Binder")


@dataclass(frozen=True)
class Region:
    """A part of one allocation.

    A kernel must be able to reach past a bound region to the allocation's end, or the guard zone
    there could not catch a stray write.
    """

    memory: Any  # what Session.allocate returned
    offset_bytes: int
    size_bytes: int


def with_parts(regions: Mapping[str, Region], parts: Iterable[Part]) -> dict[str, Region]:
    found = dict(regions)
    for part in parts:
        whole = regions[part.whole.name]
        found[part.name] = Region(whole.memory, whole.offset_bytes + part.offset_bytes, part.size_bytes)
    return found


class Launch(ABC):
    """All the passes of a variant, bound to their memory and ready to run any number of times."""

    can_time_later = False  # whether `time_later` leaves the wait for later, and covers all that `time` does

    @abstractmethod
    def run(self) -> None:
        """Launches as a program would, and waits for the result."""

    @abstractmethod
    def time(self) -> float:
        """Launches, waits, and returns the seconds that the device took, less the host's latency."""

    def start(self) -> None:
        """Launches, untimed. It may return before the work is done."""
        self.run()

    def time_later(self) -> Callable[[], float]:
        """Launches. The result waits for this launch alone, and returns what `time` would."""
        device_s = self.time()
        return lambda: device_s

    def collect(self) -> None:  # noqa: B027
        """After a launch, and untimed: brings a result that lies elsewhere into the output."""

    def close(self) -> None:  # noqa: B027
        """Releases whatever refers to the bound memory."""


class Session(ABC):
    resolution_s: float  # of the clock behind Launch.time
    times_behind_queued_work = False  # whether that clock starts only once earlier fills and copies are done

    @abstractmethod
    def allocate(self, size_bytes: int, managed: bool = False) -> Any:
        """Device-local memory, with any contents."""

    @abstractmethod
    def free(self, memory: Any) -> None:
        """Waits for queued work that uses it."""

    @abstractmethod
    def upload(self, region: Region, host: np.ndarray) -> None:
        """`host` is a flat array of the region's size in bytes, and may be read-only."""

    @abstractmethod
    def download(self, region: Region, host: np.ndarray) -> None:
        """Fills `host`, a flat array of the region's size in bytes."""

    def read(self, region: Region) -> np.ndarray:
        """The region's bytes. They may be the memory itself, so upload what you change."""
        self.download(region, host := np.empty(region.size_bytes, np.uint8))
        return host

    def peek(self, region: Region) -> np.ndarray:
        """As `read`, for up to PEEK_BYTES, and good only until the next call. Fresh memory would be slower."""
        self.download(region, host := self._peeked[: region.size_bytes])
        return host

    @cached_property
    def _peeked(self) -> np.ndarray:
        return np.empty(PEEK_BYTES, np.uint8)

    @abstractmethod
    def fill(self, region: Region, word: int) -> None:
        """Repeats a 32-bit word, through the cache. Offset and size are multiples of four."""

    @abstractmethod
    def copy(self, source: Region, target: Region) -> None:
        """Within the device, between regions of one size."""

    def release_cache(self) -> None:  # noqa: B027
        """Before a flush: gives up any part of the cache that a kernel's host code has reserved."""

    def evict(self, regions: Sequence[Region]) -> bool:
        """Takes just these out of all caches. False if the device has no way to, which most have not."""
        return False

    @abstractmethod
    def finish(self) -> None:
        """Waits for all queued work."""

    @abstractmethod
    def bind(self, passes: Sequence[Pass], regions: Mapping[str, Region]) -> Launch:
        """Builds the passes, once per session, and gives each Buffer the region of its name."""

    @abstractmethod
    def bind_library(self, name: str, problem: Problem, regions: Mapping[str, Region]) -> Launch:
        """A peer, or the driver's `copy`. `name` is a key of Device.libraries."""

    @abstractmethod
    def close(self) -> None:
        """Ends the session, once its launches are closed and its memory is freed."""


def binder_of(peers: Mapping[tuple[str, str], Binder], name: str, problem: Problem) -> Binder:
    """`peers` is a back end's table of them, by peer and op."""
    if (name, problem.op) not in peers:
        raise Unsupported(f"the peer {name} has no call for {problem.op}")
    return peers[name, problem.op]


class BackendModule(Protocol):
    """The module matmark.backends.<name>. If it can compile without a driver, it also has build(launch, device).

    COMPILES_IN_PROCESS says that `build` calls a library, and no program.
    DRIVER_COMPILES says that its sessions have build(launch), which fills the cache with what the driver compiles.
    It may have doubts(launch, device), which adds to the reason of a wrong result.
    """

    def list_devices(self) -> list[Device]:
        """At least one. Raises Unavailable otherwise."""

    def open_session(self, device: Device, threads: int) -> Session:
        """`threads` is what kernels and peers on the CPU may use."""
