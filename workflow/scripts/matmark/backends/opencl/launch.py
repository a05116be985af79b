"""Launches that are timed by the profiling events of their first and last command."""

import threading
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import pyopencl as cl

from matmark.backends.base import Launch
from matmark.errors import DeviceError, Unsupported

_GATE_TIMEOUT_S = 1.0


@contextmanager
def device_errors() -> Iterator[None]:
    try:
        yield
    except cl.Error as error:
        raise DeviceError(str(error)) from None


class EventLaunch(Launch):
    def __init__(self, queue: Any) -> None:
        self.queue = queue

    @abstractmethod
    def enqueue(self) -> list[Any]:
        """The commands' events, in order."""

    def enqueue_timed(self) -> tuple[Any, int, Any]:
        """An event, which of its times starts the clock, and the event whose end stops it."""
        events = self.enqueue()
        return events[0], cl.profiling_info.START, events[-1]

    @device_errors()
    def run(self) -> None:
        cl.wait_for_events(self.enqueue())

    @device_errors()
    def time(self) -> float:
        with _held_back(self.queue):
            first, moment, last = self.enqueue_timed()
        cl.wait_for_events([first, last])
        return float(last.profile.end - first.get_profiling_info(moment)) * 1e-9


@contextmanager
def _held_back(queue: Any) -> Iterator[None]:
    """Nothing starts until all is enqueued, so that the device never waits for Python in between."""
    gate = cl.UserEvent(queue.context)

    def open_gate() -> None:
        with suppress(cl.LogicError):  # it is open already
            gate.set_status(cl.command_execution_status.COMPLETE)

    # A driver or library that waits for the queue inside a call would otherwise wait for ever.
    failsafe = threading.Timer(_GATE_TIMEOUT_S, open_gate)
    failsafe.start()
    try:
        cl.enqueue_barrier(queue, wait_for=[gate])
        yield
    finally:
        failsafe.cancel()
        failsafe.join()
        open_gate()


@dataclass(frozen=True)
class BoundKernel:
    kernel: Any
    block: tuple[int, ...]
    grid: tuple[int, ...]


class KernelLaunch(EventLaunch):
    def __init__(self, queue: Any, kernels: Sequence[BoundKernel], buffers: Sequence[Any]) -> None:
        super().__init__(queue)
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
    def __init__(self, queue: Any, source: Any, target: Any, size_bytes: int) -> None:
        super().__init__(queue)
        self._buffers, self._size_bytes = [target, source], size_bytes

    def enqueue(self) -> list[Any]:
        return [cl.enqueue_copy(self.queue, *self._buffers, byte_count=self._size_bytes)]

    def close(self) -> None:
        self._buffers.clear()
