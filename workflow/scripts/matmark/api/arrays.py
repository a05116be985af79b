"""What NumPy's and CuPy's arrays have in common, and what a kernel needs of them."""

import sys
from contextlib import AbstractContextManager, nullcontext
from types import ModuleType
from typing import Any, Protocol, TypeVar

import numpy as np

from matmark.problems.case import Operand

_CACHE_LINE_BYTES = 64
_CUDA_ALIGNMENT_BYTES = 256  # what cudaMalloc promises, and so what kernels assume


class _OnGpu(Protocol):
    @property
    def __cuda_array_interface__(self) -> Any: ...


CupyArray = TypeVar("CupyArray", bound=_OnGpu)


def is_cupy(array: object) -> bool:
    cupy = sys.modules.get("cupy")  # whoever has such an array has imported it
    return cupy is not None and isinstance(array, cupy.ndarray)


def module_of(array: object) -> ModuleType:
    return sys.modules["cupy"] if is_cupy(array) else np


def as_array(given: Any) -> Any:
    return given if is_cupy(given) else np.asarray(given)


def home_of(array: Any, *others: Any) -> AbstractContextManager[Any]:
    """Makes the arrays' GPU the current one, if they are on one."""
    if any(is_cupy(other) != is_cupy(array) for other in others):
        raise TypeError("NumPy and CuPy arrays cannot be mixed. Move them all with cupy.asarray")
    if not is_cupy(array):
        return nullcontext()
    if len(gpus := {each.device.id for each in (array, *others)}) > 1:
        raise ValueError(f"the arrays are on different GPUs: {sorted(gpus)}")
    return module_of(array).cuda.Device(array.device.id)


def temporaries(like: Any) -> AbstractContextManager[Any]:
    """Where to allocate scratch, and copies that do not outlive the call.

    A captured graph runs long after CuPy's pool has given such memory to other arrays, so it gets its own.
    """
    if is_cupy(like) and (cuda := module_of(like).cuda).get_current_stream().is_capturing():
        return cuda.using_allocator(cuda.malloc_async)
    return nullcontext()


def check_writable(name: str, array: Any) -> None:
    if not (is_cupy(array) or isinstance(array, np.ndarray)):
        raise TypeError(f"{name} is written to, so it must be an array, not a {type(array).__name__}")
    if not is_cupy(array) and not array.flags.writeable:
        raise ValueError(f"{name} is written to, but it is read-only")


def is_bindable(array: Any) -> bool:
    """Whether a kernel can take its memory as it lies."""
    is_aligned = array.data.ptr % _CUDA_ALIGNMENT_BYTES == 0 if is_cupy(array) else array.flags.aligned
    return bool(is_aligned and (array.flags.c_contiguous or array.flags.f_contiguous))


def bindable(array: Any, dtype: np.dtype) -> Any:
    """The array itself if a kernel can take it, or else a dense copy."""
    if array.dtype == dtype and is_bindable(array):
        return array
    return array.astype(dtype, order="F" if runs_down(array) else "C", copy=True)


def runs_down(array: Any) -> bool:
    """Whether neighbours in memory share a column."""
    return bool(abs(array.strides[0]) < abs(array.strides[1]))


def order_of(array: Any) -> str:
    return "r" if array.flags.c_contiguous else "c"


def new_matrix(like: Any, shape: tuple[int, int], dtype: np.dtype) -> Any:
    """Row-major and not initialised, in the same kind of memory as `like`."""
    if is_cupy(like):
        return module_of(like).empty(shape, dtype)
    operand = Operand("", *shape, dtype, column_major=False)
    room = np.empty(operand.size_bytes + _CACHE_LINE_BYTES, np.uint8)  # kernels stream whole lines
    return operand.matrix_of(room[-room.ctypes.data % _CACHE_LINE_BYTES :][: operand.size_bytes])
