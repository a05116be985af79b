"""Memory and launches on one GPU. All work goes to CuPy's current stream."""

import ctypes
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from matmark.backends.base import Launch, Region, Session
from matmark.backends.cuda import driver
from matmark.backends.cuda.binding import device_errors, load_cupy
from matmark.backends.cuda.cublas import Cublas
from matmark.backends.cuda.cupy_peer import bind_cupy
from matmark.backends.cuda.kernels import KernelCache
from matmark.backends.cuda.stopwatch import RESOLUTION_S, Stopwatch
from matmark.catalog.device import Device
from matmark.catalog.launch import Pass
from matmark.errors import Unsupported
from matmark.problems.case import Problem
from matmark.units import format_bytes


@dataclass(frozen=True)
class Allocation:
    """To be bound, a region's memory needs `ptr` alone, so a CuPy array's `data` serves as well."""

    ptr: int
    managed: bool = False


class CudaLaunch(Launch):
    def __init__(self, session: "CudaSession", enqueue: Callable[[int], None]) -> None:
        self._session = session
        self.enqueue = enqueue  # takes a stream's handle, and does not wait

    def run(self) -> None:
        with device_errors():
            stream = load_cupy().cuda.get_current_stream()
            self.enqueue(stream.ptr)
            stream.synchronize()

    def time(self) -> float:
        with device_errors():
            stopwatch = self._session.stopwatch
            elapsed_s = stopwatch.time(self.enqueue)
            self.can_time_later = not stopwatch.waited_elsewhere
            return elapsed_s

    def time_later(self) -> Callable[[], float]:
        with device_errors():
            return device_errors()(self._session.stopwatch.time_later(self.enqueue))


class CudaSession(Session):
    resolution_s = RESOLUTION_S
    times_behind_queued_work = True

    def __init__(self, device: Device) -> None:
        self._cuda = load_cupy().cuda
        self._runtime = self._cuda.runtime
        self._index = device.index
        self._kernels = KernelCache(device.compute_capability)
        with device_errors():
            self._cuda.Device(device.index).use()
            self._runtime.free(0)  # creates the context, which the driver's calls need

    @cached_property
    def stopwatch(self) -> Stopwatch:
        return Stopwatch(self._kernels)

    @cached_property
    def _cublas(self) -> Cublas:
        return Cublas()

    @device_errors()
    def allocate(self, size_bytes: int, managed: bool = False) -> Any:
        if not managed:
            return Allocation(self._runtime.malloc(size_bytes))
        # The driver would grant more than there is, and then page without end.
        if size_bytes > (free_bytes := self._runtime.memGetInfo()[0]):
            raise Unsupported(
                f"it needs {format_bytes(size_bytes)} of managed memory; {format_bytes(free_bytes)} are free"
            )
        return Allocation(self._runtime.mallocManaged(size_bytes), managed=True)

    @device_errors()
    def free(self, memory: Any) -> None:
        self.finish()
        self._runtime.free(memory.ptr)

    def upload(self, region: Region, host: np.ndarray) -> None:
        self._transfer(_address(region), host.ctypes.data, region)

    def download(self, region: Region, host: np.ndarray) -> None:
        self._transfer(host.ctypes.data, _address(region), region)

    def fill(self, region: Region, word: int) -> None:
        driver.fill_words(_address(region), word, region.size_bytes // 4, self._stream())

    @device_errors()
    def copy(self, source: Region, target: Region) -> None:
        self._enqueue_copy(_address(target), _address(source), source.size_bytes, self._stream())

    @device_errors()
    def finish(self) -> None:
        self._runtime.deviceSynchronize()

    @device_errors()
    def bind(self, passes: Sequence[Pass], regions: Mapping[str, Region]) -> CudaLaunch:
        self._runtime.setDevice(self._index)  # a new thread has no context for the driver's calls yet
        kernels = self._kernels.bind(passes, _addresses(regions))

        def enqueue(stream: int) -> None:
            for kernel in kernels:
                kernel.enqueue(stream)

        return CudaLaunch(self, enqueue)

    @device_errors()
    def bind_library(self, name: str, problem: Problem, regions: Mapping[str, Region]) -> CudaLaunch:
        at = _addresses(regions)
        if name == "copy":
            size_bytes = problem.output.size_bytes
            return CudaLaunch(self, lambda stream: self._enqueue_copy(at["b"], at["a"], size_bytes, stream))
        if name == "cupy":
            return CudaLaunch(self, bind_cupy(problem, at))
        if problem.op == "transpose":
            return CudaLaunch(self, self._cublas.bind_transpose(problem, at))
        return CudaLaunch(self, self._cublas.bind_gemm(problem, at, allow_tf32=name == "cublas_tf32"))

    @device_errors()
    def close(self) -> None:
        for name in ("stopwatch", "_cublas"):
            if created := vars(self).pop(name, None):
                created.close()

    def _stream(self) -> int:
        return int(self._cuda.get_current_stream().ptr)

    def _enqueue_copy(self, target: int, source: int, size_bytes: int, stream: int) -> None:
        self._runtime.memcpyAsync(target, source, size_bytes, self._runtime.memcpyDefault, stream)

    @device_errors()
    def _transfer(self, target: int, source: int, region: Region) -> None:
        if region.memory.managed:
            # The host touches the pages itself, as a program would, and they move to it.
            self.finish()
            ctypes.memmove(target, source, region.size_bytes)
        else:
            self._enqueue_copy(target, source, region.size_bytes, self._stream())
            self.finish()


def _address(region: Region) -> int:
    return int(region.memory.ptr) + region.offset_bytes


def _addresses(regions: Mapping[str, Region]) -> dict[str, int]:
    return {name: _address(region) for name, region in regions.items()}
