"""CLBlast's GEMM as a peer, through its C API."""

from collections.abc import Mapping
from ctypes import byref, c_double, c_float, c_size_t, c_void_p
from typing import Any

import pyopencl as cl

from matmark.backends.opencl.clblast_library import find_clblast
from matmark.backends.opencl.launch import EventLaunch, Runway
from matmark.errors import BuildError, DeviceError, Unsupported
from matmark.problems.case import Problem

_ROW_MAJOR, _COLUMN_MAJOR = 101, 102
_AS_IT_IS, _TRANSPOSED = 111, 112
_BUILD_FAILURE = -11
# Its parameters ask for larger work-groups or more local memory than the device has.
_BEYOND_THE_DEVICE = (-54, -55, -2046)


class CLBlastGemm(EventLaunch):
    def __init__(self, runway: Runway, problem: Problem, buffers: Mapping[str, Any]) -> None:
        super().__init__(runway)
        if (library := find_clblast()) is None:
            raise Unsupported("the library behind clblast is not installed")
        queue, self._buffers = runway.queue, dict(buffers)
        self._queue_handle = c_void_p(queue.int_ptr)
        letter, scalar = {"float32": ("S", c_float), "float64": ("D", c_double)}[problem.dtype]
        operands, by_columns = problem.operands, problem.output.column_major
        shape = [
            _COLUMN_MAJOR if by_columns else _ROW_MAJOR,
            *(_AS_IT_IS if operands[name].column_major == by_columns else _TRANSPOSED for name in "ab"),
            *map(c_size_t, (problem.m, problem.n, problem.k)),
        ]
        # Each matrix is a buffer, an offset and a leading dimension.
        a, b, c = (
            [c_void_p(buffers[name].int_ptr), c_size_t(0), c_size_t(x.leading_dimension)]
            for name, x in operands.items()
        )
        alpha, beta = scalar(problem.alpha), scalar(problem.beta)
        if problem.batch > 1:
            # This call makes its own temporary buffers, and hands back its last kernel's event.
            a_step, b_step, c_step = (c_size_t(x.rows * x.columns) for x in operands.values())
            self._gemm, self.hides_first_event = library.functions[f"CLBlast{letter}gemmStridedBatched"], True
            self._arguments = [
                *shape,
                alpha,
                *a,
                a_step,
                *b,
                b_step,
                beta,
                *c,
                c_step,
                c_size_t(problem.batch),
            ]
            self._last_arguments: list[Any] = []
            return
        size = c_size_t()
        ask_size = library.functions[f"CLBlast{letter}GemmTempBufferSize"]
        _check(ask_size(*shape, *a[1:], *b[1:], *c[1:], byref(self._queue_handle), byref(size)))
        if size.value > queue.device.max_mem_alloc_size:
            raise Unsupported(
                f"CLBlast needs a temporary buffer of {size.value:,} bytes; "
                f"the device's largest has {queue.device.max_mem_alloc_size:,}"
            )
        self._temporary = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, size.value) if size else None
        # It hands back its last kernel's event. With nothing to pad or transpose, that is the only one.
        self.hides_first_event = self._temporary is not None
        self._gemm = library.functions[f"CLBlast{letter}gemmWithTempBuffer"]
        self._arguments = [*shape, alpha, *a, *b, beta, *c]
        self._last_arguments = [c_void_p(self._temporary.int_ptr if self._temporary else None)]

    def enqueue(self) -> list[Any]:
        event = c_void_p()
        _check(self._gemm(*self._arguments, byref(self._queue_handle), byref(event), *self._last_arguments))
        return [cl.Event.from_int_ptr(event.value or 0, retain=False)]

    def close(self) -> None:
        self._buffers.clear()
        self._temporary = None


def _check(status: int) -> None:
    if status == _BUILD_FAILURE:
        raise BuildError("CLBlast's kernels do not compile for this device")
    if status in _BEYOND_THE_DEVICE:
        raise Unsupported(f"CLBlast's kernels are past this device's limits (status {status})")
    if status:
        raise DeviceError(f"CLBlast failed with status {status}")
