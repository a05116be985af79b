"""Launches that are timed by the profiling events of their first and last command."""

import math
import operator
import threading
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyopencl as cl

from matmark.backends.base import Launch
from matmark.backends.slicing import Slice, SlicedLaunch, Triple, Watchdog, boxes, whole
from matmark.catalog.launch import Pass
from matmark.errors import DeviceError, Unsupported

_GATE_TIMEOUT_S = 1.0
_IDLE_TURNS = 60_000
_LOST = "the device was lost: a kernel faulted or lacked resources, or the watchdog reset the GPU"


@contextmanager
def device_errors() -> Iterator[None]:
    try:
        yield
    except cl.Error as error:
        raise DeviceError(str(error)) from None


def _wait_for(events: Sequence[Any]) -> None:
    """OpenCL has no status for a lost device. Its commands end abnormally, with a code of the driver's choice."""
    try:
        cl.wait_for_events(events)
        status = min(event.command_execution_status for event in events)
    except cl.Error as error:
        raise DeviceError(f"{_LOST} ({error})") from None
    if status < 0:
        raise DeviceError(f"{_LOST} (status {status})")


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

    def enqueue_rest(self) -> list[Any]:
        """Further submissions. They are not held back, or the driver could join them to the first."""
        return []

    @device_errors()
    def run(self) -> None:
        _wait_for([*self.enqueue(), *self.enqueue_rest()])

    @device_errors()
    def time(self) -> float:
        with self._runway.held() as idle:
            events = self.enqueue()
        events = [*events, *self.enqueue_rest()]
        _wait_for([idle, *events])
        start_ns = idle.profile.end if self.hides_first_event else events[0].profile.start
        return float(events[-1].profile.end - start_ns) * 1e-9


@dataclass(frozen=True)
class BoundKernel:
    kernel: Any
    block: Triple
    grid: Triple


class KernelLaunch(EventLaunch):
    """The given submissions of slices, or else all the kernels whole."""

    def __init__(
        self,
        runway: Runway,
        kernels: Sequence[BoundKernel],
        buffers: Sequence[Any],
        submissions: Sequence[Sequence[Slice]] = (),
    ) -> None:
        super().__init__(runway)
        self._kernels = list(kernels)
        self._buffers = list(buffers)  # a kernel does not keep its arguments alive
        self._first, *self._rest = submissions or [whole(each.grid for each in kernels)]

    def enqueue(self) -> list[Any]:
        return self._enqueue_slices(self._first)

    def enqueue_rest(self) -> list[Any]:
        events = []
        for slices in self._rest:
            self.queue.flush()
            events += self._enqueue_slices(slices)
        return events

    def close(self) -> None:
        self._kernels.clear()
        self._buffers.clear()

    def _enqueue_slices(self, slices: Sequence[Slice]) -> list[Any]:
        return [
            self._enqueue_box(self._kernels[each.pass_index], corner, counts)
            for each in slices
            for corner, counts in boxes(self._kernels[each.pass_index].grid, each.groups)
        ]

    def _enqueue_box(self, bound: BoundKernel, corner: Triple, counts: Triple) -> Any:
        offset, size = (tuple(map(operator.mul, groups, bound.block)) for groups in (corner, counts))
        try:
            return cl.enqueue_nd_range_kernel(
                self.queue, bound.kernel, size, bound.block, offset if any(offset) else None
            )
        except cl.Error as error:
            # Only a launch tells: NVIDIA's CL_KERNEL_WORK_GROUP_SIZE understates what runs.
            if error.code == cl.status_code.INVALID_WORK_GROUP_SIZE:
                raise Unsupported(f"the driver refuses its block {bound.block} for this kernel") from None
            raise


class WatchedLaunch(SlicedLaunch):
    def __init__(
        self,
        runway: Runway,
        passes: Sequence[Pass],
        kernels: Sequence[BoundKernel],
        buffers: Sequence[Any],
        watchdog: Watchdog,
    ) -> None:
        self._kernels, self._buffers = list(kernels), list(buffers)
        super().__init__(passes, watchdog, partial(KernelLaunch, runway, self._kernels, self._buffers))

    def close(self) -> None:
        super().close()
        self._kernels.clear()
        self._buffers.clear()


class CopyLaunch(EventLaunch):
    def __init__(self, runway: Runway, source: Any, target: Any, size_bytes: int) -> None:
        super().__init__(runway)
        self._buffers, self._size_bytes = [target, source], size_bytes

    def enqueue(self) -> list[Any]:
        return [cl.enqueue_copy(self.queue, *self._buffers, byte_count=self._size_bytes)]

    def close(self) -> None:
        self._buffers.clear()
