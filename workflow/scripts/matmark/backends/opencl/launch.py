"""Launches that are timed by the profiling events of their first and last command."""

import math
import threading
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyopencl as cl

from matmark.backends.base import Launch
from matmark.errors import DeviceError, Unsupported

_GATE_TIMEOUT_S = 1.0
_IDLE_TURNS = 60_000


@contextmanager
def device_errors() -> Iterator[None]:
    try:
        yield
    except cl.Error as error:
        raise DeviceError(str(error)) from None


class Runway:
    """Holds the device back until all commands are ready, so that it never waits for the host in between.

    A user event waits for Python. The driver then still hands its commands over one by one, so on a GPU
    a kernel that idles for a few hundred microseconds goes first.
    """

    SOURCE = """
        __kernel void idle(uint turns, __global uint *sink) {
            uint x = turns;
            for (uint turn = 0; turn < turns; ++turn) x = x * x + turn;
            if (x == 1) *sink = x;  // or the loop would be compiled away
        }"""

    def __init__(self, queue: Any, program: Any, is_gpu: bool) -> None:
        self.queue = queue
        self._sink = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 4)
        self._idle: Any = cl.Kernel(program, "idle")
        self._idle.set_args(np.uint32(_IDLE_TURNS if is_gpu else 0), self._sink)

    def tick_ns(self, declared_ns: int) -> int:
        """NVIDIA declares 1,000 ns for a clock that steps by 32. A finer step counts only if it is seen."""
        events = [cl.enqueue_nd_range_kernel(self.queue, self._idle, (1,), (1,)) for _ in range(12)]
        cl.wait_for_events(events)
        step_ns = math.gcd(*(event.profile.end - event.profile.start for event in events))
        return step_ns if 1 < step_ns < declared_ns else declared_ns

    @contextmanager
    def held(self) -> Iterator[Any]:
        """Yields the event of the idle kernel."""
        gate = cl.UserEvent(self.queue.context)

        def open_gate() -> None:
            with suppress(cl.LogicError):  # it is open already
                gate.set_status(cl.command_execution_status.COMPLETE)

        # A driver or library that waits for the queue inside a call would otherwise wait for ever.
        failsafe = threading.Timer(_GATE_TIMEOUT_S, open_gate)
        failsafe.start()
        try:
            cl.enqueue_barrier(self.queue, wait_for=[gate])
            yield cl.enqueue_nd_range_kernel(self.queue, self._idle, (1,), (1,))
        finally:
            failsafe.cancel()
            failsafe.join()
            open_gate()


class EventLaunch(Launch):
    hides_first_event = False  # if so, the clock starts as the runway's kernel ends

    def __init__(self, runway: Runway) -> None:
        self._runway, self.queue = runway, runway.queue

    @abstractmethod
    def enqueue(self) -> list[Any]:
        """The commands' events, in order."""

    @device_errors()
    def run(self) -> None:
        cl.wait_for_events(self.enqueue())

    @device_errors()
    def time(self) -> float:
        with self._runway.held() as idle:
            events = self.enqueue()
        cl.wait_for_events([idle, *events])
        start_ns = idle.profile.end if self.hides_first_event else events[0].profile.start
        return float(events[-1].profile.end - start_ns) * 1e-9


@dataclass(frozen=True)
class BoundKernel:
    kernel: Any
    block: tuple[int, ...]
    grid: tuple[int, ...]


class KernelLaunch(EventLaunch):
    def __init__(self, runway: Runway, kernels: Sequence[BoundKernel], buffers: Sequence[Any]) -> None:
        super().__init__(runway)
        self._kernels = list(kernels)
        self._buffers = list(buffers)  # a kernel does not keep its arguments alive

    def enqueue(self) -> list[Any]:
        return [self._enqueue_one(each) for each in self._kernels]

    def close(self) -> None:
        self._kernels.clear()
        self._buffers.clear()

    def _enqueue_one(self, bound: BoundKernel) -> Any:
        global_size = tuple(block * grid for block, grid in zip(bound.block, bound.grid, strict=True))
        try:
            return cl.enqueue_nd_range_kernel(self.queue, bound.kernel, global_size, bound.block)
        except cl.Error as error:
            # Only a launch tells: NVIDIA's CL_KERNEL_WORK_GROUP_SIZE understates what runs.
            if error.code == cl.status_code.INVALID_WORK_GROUP_SIZE:
                raise Unsupported(f"the driver refuses its block {bound.block} for this kernel") from None
            raise


class CopyLaunch(EventLaunch):
    def __init__(self, runway: Runway, source: Any, target: Any, size_bytes: int) -> None:
        super().__init__(runway)
        self._buffers, self._size_bytes = [target, source], size_bytes

    def enqueue(self) -> list[Any]:
        return [cl.enqueue_copy(self.queue, *self._buffers, byte_count=self._size_bytes)]

    def close(self) -> None:
        self._buffers.clear()
