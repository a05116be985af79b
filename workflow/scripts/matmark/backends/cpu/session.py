"""Host memory and function calls, behind the interface of a device."""

import ctypes
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import threadpoolctl

from matmark.backends.base import ALIGNMENT_BYTES, Launch, Region, Session, binder_of
from matmark.backends.cpp_entry import c_arguments
from matmark.backends.cpu.compiler import build_entry
from matmark.backends.cpu.eviction import evict
from matmark.backends.cpu.peers import PEERS
from matmark.backends.shares import copy_in_shares, in_shares, rest_after_sharing, threads_beside_kernels
from matmark.catalog.launch import Pass
from matmark.errors import BuildError, DeviceError
from matmark.problems.case import Problem


class CpuLaunch(Launch):
    def __init__(self, calls: Sequence[Callable[[], object]], memory: object = None) -> None:
        self._calls, self._memory = calls, memory  # the calls hold only its addresses

    def run(self) -> None:
        for call in self._calls:
            call()

    def time(self) -> float:
        start_ns = time.perf_counter_ns()
        self.run()
        return (time.perf_counter_ns() - start_ns) / 1e9


class CpuSession(Session):
    def __init__(self, threads: int) -> None:
        self.resolution_s = max(time.get_clock_info("perf_counter").resolution, 1e-9)
        self._threads = threads
        self._blas_limit: Any = None  # set with the first peer, since it holds for the whole process
        self._libraries: dict[str, tuple[ctypes.CDLL, str]] = {}

    def allocate(self, size_bytes: int, managed: bool = False) -> np.ndarray:
        try:
            memory = np.empty(size_bytes + ALIGNMENT_BYTES, np.uint8)
        except MemoryError:
            raise DeviceError(f"the host has no {size_bytes:,} bytes left") from None
        start = -memory.ctypes.data % ALIGNMENT_BYTES
        return memory[start : start + size_bytes]

    def free(self, memory: np.ndarray) -> None:
        """NumPy does, with the last reference."""

    def upload(self, region: Region, host: np.ndarray) -> None:
        self._copy(host, _bytes_of(region))

    def download(self, region: Region, host: np.ndarray) -> None:
        self._copy(_bytes_of(region), host)

    def read(self, region: Region) -> np.ndarray:
        return _bytes_of(region)

    peek = read

    def fill(self, region: Region, word: int) -> None:
        words, threads = (
            _bytes_of(region).view(np.uint32),
            threads_beside_kernels(self._threads, region.size_bytes),
        )
        in_shares(lambda start, end: words[start:end].fill(word), words.size, words.nbytes, threads)

    def copy(self, source: Region, target: Region) -> None:
        self._copy(_bytes_of(source), _bytes_of(target))

    def evict(self, regions: Sequence[Region]) -> bool:
        return all(evict(_bytes_of(region)) for region in regions)

    def finish(self) -> None:
        rest_after_sharing()

    def bind(self, passes: Sequence[Pass], regions: Mapping[str, Region]) -> Launch:
        addresses = {name: _bytes_of(region).ctypes.data for name, region in regions.items()}
        calls = [partial(self._function(each), *c_arguments(each, addresses)) for each in passes]
        return CpuLaunch(calls, regions)

    def bind_library(self, name: str, problem: Problem, regions: Mapping[str, Region]) -> Launch:
        if problem.is_product:  # this wakes the BLAS's threads, which would spin beside a copy's
            self._blas_limit = self._blas_limit or threadpoolctl.threadpool_limits(self._threads, "blas")
        matrices = (operand.matrix_of(_bytes_of(regions[key])) for key, operand in problem.operands.items())
        return CpuLaunch([partial(binder_of(PEERS, name, problem), problem, *matrices)])

    def close(self) -> None:
        if self._blas_limit:
            self._blas_limit.restore_original_limits()

    def _copy(self, source: np.ndarray, target: np.ndarray) -> None:
        copy_in_shares(source, target, threads_beside_kernels(self._threads, target.size))

    def _function(self, kernel: Pass) -> Any:
        key = repr((kernel.source, kernel.entry, kernel.defines, kernel.build, *map(type, kernel.args)))
        if key not in self._libraries:
            path, symbol = build_entry(kernel)
            try:
                self._libraries[key] = ctypes.CDLL(str(path)), symbol
            except OSError as error:
                raise BuildError(f"{kernel.source}: {str(error).removeprefix(f'{path}: ')}") from None
        library, symbol = self._libraries[key]
        if not hasattr(library, symbol):
            raise BuildError(
                f"{kernel.source}: it has no function '{kernel.entry}'. Check the descriptor's entry"
            )
        if hasattr(library, "omp_set_num_threads"):
            library.omp_set_num_threads(self._threads)
        function = getattr(library, symbol)
        function.restype = None
        return function


def _bytes_of(region: Region) -> np.ndarray:
    return np.asarray(region.memory[region.offset_bytes : region.offset_bytes + region.size_bytes])
