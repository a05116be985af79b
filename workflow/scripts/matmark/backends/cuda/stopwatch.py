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
        self._start, self._stop = cuda.Event(), cuda.Event()
        self._flag_address = cuda.runtime.hostAlloc(4, _MAPPED)
        self._is_open = ctypes.c_int.from_address(self._flag_address)
        arguments = (np.uint64(self._flag_address), np.int32(_GATE_PATIENCE_NS))
        gate = Pass(Path(__file__).with_name("gate.cu"), "gate", {}, arguments, (1, 1, 1), (1, 1, 1))
        (self._gate,) = kernels.bind([gate], {})

    def time(self, enqueue: Callable[[int], None]) -> float:
        stream = self._cuda.get_current_stream()
        self._is_open.value = 0
        self._gate.enqueue(stream.ptr)
        try:
            self._start.record(stream)
            enqueue(stream.ptr)
            self._stop.record(stream)
        finally:
            self._is_open.value = 1
        self._stop.synchronize()
        # Events on the default stream wait for every other stream but a non-blocking one.
        # If such a stream is still at work, the wait for it counts too.
        stopped = time.perf_counter()
        self._cuda.runtime.deviceSynchronize()
        elsewhere_s = time.perf_counter() - stopped
        elapsed_s = float(self._cuda.get_elapsed_time(self._start, self._stop)) / 1e3
        return elapsed_s + (elsewhere_s if elsewhere_s > _IDLE_SYNCHRONIZE_S else 0.0)

    def close(self) -> None:
        self._cuda.runtime.freeHost(self._flag_address)
