"""Timing by events, without the host's latency."""

import ctypes
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from matmark.backends.cuda.binding import load_cupy
from matmark.backends.cuda.driver import DEFAULT_STREAM, call
from matmark.backends.cuda.kernels import KernelCache
from matmark.catalog.launch import Pass

RESOLUTION_S = 32e-9  # the step of the timer behind events
_GATE_PATIENCE_NS = 5_000_000
_IDLE_SYNCHRONIZE_S = 200e-6  # an idle device answers well within this


class Stopwatch:
    def __init__(self, kernels: KernelCache) -> None:
        self._counts_address = address = call("cuMemAllocHost", 8)
        ctypes.memset(address, 0, 8)
        self._opened_gates = ctypes.c_uint.from_address(address)
        arguments = (np.uint64(address), np.uint64(address + 4), np.int32(_GATE_PATIENCE_NS))
        gate = Pass(Path(__file__).with_name("gate.cu"), "gate", {}, arguments, (1, 1, 1), (1, 1, 1))
        self._gate = kernels.bind([gate], {})
        self.waited_elsewhere = False  # whether the last `time` had to wait for another stream

    def time(self, enqueue: Callable[[int], None]) -> float:
        elapsed_s = self.time_later(enqueue)()
        # Events on the default stream wait for every other stream but a non-blocking one.
        # If such a stream is still at work, the wait for it counts too.
        stopped = time.perf_counter()
        call("cuCtxSynchronize")
        elsewhere_s = time.perf_counter() - stopped
        self.waited_elsewhere = elsewhere_s > _IDLE_SYNCHRONIZE_S
        return elapsed_s + (elsewhere_s if self.waited_elsewhere else 0.0)

    def time_later(self, enqueue: Callable[[int], None]) -> Callable[[], float]:
        """Queues the work. The result waits for it, and gives its time; it misses a non-blocking stream."""
        cuda = load_cupy().cuda
        start, stop = cuda.Event(), cuda.Event()
        self._gate.enqueue(DEFAULT_STREAM)
        try:
            call("cuEventRecord", start.ptr, DEFAULT_STREAM)
            enqueue(DEFAULT_STREAM)
            call("cuEventRecord", stop.ptr, DEFAULT_STREAM)
        finally:
            self._opened_gates.value += 1

        def elapsed_s() -> float:
            call("cuEventSynchronize", stop.ptr)
            return float(cuda.get_elapsed_time(start, stop)) / 1e3

        return elapsed_s

    def close(self) -> None:
        call("cuMemFreeHost", self._counts_address)
