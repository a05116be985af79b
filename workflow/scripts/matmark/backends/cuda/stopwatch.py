"""Timing by events, without the host's latency."""

import ctypes
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from matmark.backends.cuda.binding import load_cupy
from matmark.backends.cuda.kernels import KernelCache
from matmark.catalog.launch import Pass

RESOLUTION_S = 32e-9  # the step of the timer behind events
_GATE_PATIENCE_NS = 5_000_000
_IDLE_SYNCHRONIZE_S = 200e-6  # an idle device answers well within this
_MAPPED = 2


class Stopwatch:
    def __init__(self, kernels: KernelCache) -> None:
        self._cuda = cuda = load_cupy().cuda
        self._counts_address = address = cuda.runtime.hostAlloc(8, _MAPPED)
        ctypes.memset(address, 0, 8)
        self._opened_gates = ctypes.c_uint.from_address(address)
        arguments = (np.uint64(address), np.uint64(address + 4), np.int32(_GATE_PATIENCE_NS))
        gate = Pass(Path(__file__).with_name("gate.cu"), "gate", {}, arguments, (1, 1, 1), (1, 1, 1))
        (self._gate,) = kernels.bind([gate], {})
        self.waited_elsewhere = False  # whether the last `time` had to wait for another stream

    def time(self, enqueue: Callable[[int], None]) -> float:
        elapsed_s = self.time_later(enqueue)()
        # Events on the default stream wait for every other stream but a non-blocking one.
        # If such a stream is still at work, the wait for it counts too.
        stopped = time.perf_counter()
        self._cuda.runtime.deviceSynchronize()
        elsewhere_s = time.perf_counter() - stopped
        self.waited_elsewhere = elsewhere_s > _IDLE_SYNCHRONIZE_S
        return elapsed_s + (elsewhere_s if self.waited_elsewhere else 0.0)

    def time_later(self, enqueue: Callable[[int], None]) -> Callable[[], float]:
        """Queues the work. The result waits for it, and gives its time; it misses a non-blocking stream."""
        stream = self._cuda.get_current_stream()
        start, stop = self._cuda.Event(), self._cuda.Event()
        self._gate.enqueue(stream.ptr)
        try:
            start.record(stream)
            enqueue(stream.ptr)
            stop.record(stream)
        finally:
            self._opened_gates.value += 1

        def elapsed_s() -> float:
            stop.synchronize()
            return float(self._cuda.get_elapsed_time(start, stop)) / 1e3

        return elapsed_s

    def close(self) -> None:
        self._cuda.runtime.freeHost(self._counts_address)
