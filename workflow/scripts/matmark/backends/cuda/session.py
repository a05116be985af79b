"""Memory and launches on one GPU. All work goes to the default stream."""

import ctypes
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from matmark.backends.base import PEEK_BYTES, Launch, Region, Session, binder_of
from matmark.backends.cuda.binding import device_errors, load_cupy
from matmark.backends.cuda.driver import DEFAULT_STREAM, call, context_of, library
from matmark.backends.cuda.kernels import KernelCache
from matmark.backends.cuda.peers import PEERS, bind_library_call
from matmark.backends.cuda.stopwatch import RESOLUTION_S, Stopwatch
from matmark.catalog.device import Device
from matmark.catalog.launch import Pass
from matmark.errors import Unsupported
from matmark.problems.case import Problem
from matmark.units import format_bytes


@dataclass(frozen=True)
class Allocation:
    ptr: int
    managed: bool = False


class CudaLaunch(Launch):
    def __init__(self, session: "CudaSession", enqueue: Callable[[int], None]) -> None:
        self._session = session
        self.enqueue = enqueue  # takes a stream's handle, and does not wait

    @device_errors()
    def run(self) -> None:
        self.enqueue(DEFAULT_STREAM)
        call("cuStreamSynchronize", DEFAULT_STREAM)

    def start(self) -> None:
        self.enqueue(DEFAULT_STREAM)

    @device_errors()
    def time(self) -> float:
        elapsed_s = self._session.stopwatch.time(self.enqueue)
        self.can_time_later = not self._session.stopwatch.waited_elsewhere
        return elapsed_s

    @device_errors()
    def time_later(self) -> Callable[[], float]:
        return self._session.stopwatch.time_later(self.enqueue)


class CudaSession(Session):
    resolution_s = RESOLUTION_S
    times_behind_queued_work = True

    def __init__(self, device: Device) -> None:
        self.kernels = KernelCache(device.compute_capability)
        call("cuCtxSetCurrent", context_of(device.index))
        largest_window = library().CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE
        self._has_windows = call("cuDeviceGetAttribute", largest_window, device.index) > 0

    @cached_property
    def stopwatch(self) -> Stopwatch:
        return Stopwatch(self.kernels)

    @cached_property
    def _peeked(self) -> np.ndarray:
        """Pinned, since the GPU fills such memory several times as fast."""
        return np.frombuffer(load_cupy().cuda.alloc_pinned_memory(PEEK_BYTES), np.uint8, PEEK_BYTES)

    def allocate(self, size_bytes: int, managed: bool = False) -> Any:
        if not managed:
            return Allocation(int(call("cuMemAlloc", size_bytes)))
        # The driver would grant more than there is, and then page without end.
        if size_bytes > (free_bytes := call("cuMemGetInfo")):
            raise Unsupported(
                f"it needs {format_bytes(size_bytes)} of managed memory; {format_bytes(free_bytes)} are free"
            )
        to_all_streams = library().CUmemAttach_flags.CU_MEM_ATTACH_GLOBAL
        return Allocation(int(call("cuMemAllocManaged", size_bytes, to_all_streams)), managed=True)

    def free(self, memory: Any) -> None:
        self.finish()
        call("cuMemFree", memory.ptr)

    def upload(self, region: Region, host: np.ndarray) -> None:
        self._transfer(_address(region), host.ctypes.data, region)

    def download(self, region: Region, host: np.ndarray) -> None:
        self._transfer(host.ctypes.data, _address(region), region)

    def fill(self, region: Region, word: int) -> None:
        call("cuMemsetD32Async", _address(region), word, region.size_bytes // 4, DEFAULT_STREAM)

    def copy(self, source: Region, target: Region) -> None:
        call("cuMemcpyAsync", _address(target), _address(source), source.size_bytes, DEFAULT_STREAM)

    def release_cache(self) -> None:
        """The audit withdraws other requests. But a window on this stream would hold for the audit's passes too."""
        if self._has_windows:
            window = library().CUstreamAttrID.CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW
            if call("cuStreamGetAttribute", DEFAULT_STREAM, window).accessPolicyWindow.num_bytes:
                self.finish()
                call("cuCtxResetPersistingL2Cache")

    def finish(self) -> None:
        call("cuCtxSynchronize")

    def bind(self, passes: Sequence[Pass], regions: Mapping[str, Region]) -> CudaLaunch:
        addresses, steps = _addresses(regions), []
        if passes[0].is_host_function:
            return CudaLaunch(self, self.kernels.bind_host_function(passes[0], addresses))
        for is_library_call, run in groupby(passes, lambda each: each.is_library_call):
            if is_library_call:
                steps += [bind_library_call(each, addresses) for each in run]
            else:
                steps.append(self.kernels.bind(list(run), addresses).enqueue)

        def enqueue(stream: int) -> None:
            for step in steps:
                step(stream)

        return CudaLaunch(self, enqueue)

    @device_errors()
    def bind_library(self, name: str, problem: Problem, regions: Mapping[str, Region]) -> CudaLaunch:
        return CudaLaunch(self, binder_of(PEERS, name, problem)(problem, _addresses(regions)))

    @device_errors()
    def close(self) -> None:
        if stopwatch := vars(self).pop("stopwatch", None):
            stopwatch.close()

    def _transfer(self, target: int, source: int, region: Region) -> None:
        if region.memory.managed:
            # The host touches the pages itself, as a program would, and they move to it.
            self.finish()
            ctypes.memmove(target, source, region.size_bytes)
        else:
            call("cuMemcpyAsync", target, source, region.size_bytes, DEFAULT_STREAM)
            self.finish()


def _address(region: Region) -> int:
    return int(region.memory.ptr) + region.offset_bytes


def _addresses(regions: Mapping[str, Region]) -> dict[str, int]:
    return {name: _address(region) for name, region in regions.items()}
