"""PyTorch's tensors as a library. Imported only once a caller has passed one."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
import torch

from matmark.api.forms import Axes, Form, dense_strides
from matmark.api.libraries import Library, Run
from matmark.catalog.choice import CUDA_ALIGNMENT_BYTES
from matmark.dtypes import DTYPES

_NAMES = ("bool", "float16", "float32", "float64", "complex64", "complex128")
_INTEGERS = (f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64))
TORCH_DTYPES = {np.dtype(name): getattr(torch, name) for name in (*_NAMES, *_INTEGERS)}
TORCH_DTYPES |= {each.element: getattr(torch, each.element.name) for each in DTYPES.values()}
_NUMPY_DTYPES = {theirs: ours for ours, theirs in TORCH_DTYPES.items()}
_STREAMS_HAVE_HANDLES = hasattr(torch.Stream, "native_handle")  # after 2.10, and three times as quick to get


def numpy_dtype(dtype: Any) -> np.dtype:
    if dtype not in _NUMPY_DTYPES:
        raise TypeError(f"there is no kernel for {dtype}. Use PyTorch's own function for it")
    return _NUMPY_DTYPES[dtype]


def as_numpy(tensor: Any) -> np.ndarray:
    """A view of a tensor on the CPU. PyTorch's own has neither bfloat16 nor float8."""
    tensor = PYTORCH.readable(tensor).resolve_conj().resolve_neg()
    if tensor.dtype not in _NUMPY_DTYPES or tensor.itemsize > 2:
        return np.asarray(tensor)
    bits = tensor.view(torch.int16 if tensor.itemsize == 2 else torch.int8)
    return np.asarray(bits).view(_NUMPY_DTYPES[tensor.dtype])


@lru_cache(4096)
def _strides_of(shape: tuple[int, ...]) -> tuple[int, ...]:
    return dense_strides(tuple(max(size, 1) for size in shape), np.dtype("uint8"))


class PyTorch(Library):
    """Its allocator keeps what a captured graph uses, so a temporary is a tensor like any other."""

    name = "PyTorch"

    def readable(self, given: Any) -> Any:
        if given.requires_grad and torch.is_grad_enabled():
            raise TypeError("a tensor requires a gradient, which only matmul without `out` gives. Call that")
        return given

    def writable(self, name: str, given: Any) -> Any:
        torch.autograd.graph.increment_version(self.readable(given))  # autograd may have saved its values
        return given

    def key(self, array: Any) -> tuple[Any, ...]:
        try:
            is_aligned = array.data_ptr() % (CUDA_ALIGNMENT_BYTES if array.is_cuda else array.itemsize) == 0
        except RuntimeError:
            raise TypeError(f"a tensor of {array.layout} has no plain memory. Make it dense") from None
        # A lazily negated or conjugated view holds the wrong signs, so it needs a copy as well.
        is_usable = is_aligned and not (array.is_neg() or array.is_conj())
        return array.shape, array.stride(), array.dtype, array.device, is_usable

    def form(self, key: tuple[Any, ...]) -> Form:
        shape, strides, dtype, device, is_aligned = key
        if device.type not in ("cpu", "cuda"):
            raise TypeError(f"a tensor is on {device}, but the kernels take tensors on cpu or cuda")
        strides_bytes = tuple(stride * dtype.itemsize for stride in strides)
        gpu = device.index if device.type == "cuda" else None
        return Form(tuple(shape), strides_bytes, numpy_dtype(dtype), gpu, is_aligned)

    def address(self, array: Any) -> int:
        return int(array.data_ptr())

    def stream(self, like: Any) -> int:
        if _STREAMS_HAVE_HANDLES:
            return int(torch.accelerator.current_stream(like.get_device()).native_handle)
        return int(torch.cuda.current_stream(like.get_device()).cuda_stream)

    def empty(self, like: Any, shape: tuple[int, ...], dtype: np.dtype) -> Any:
        return torch.empty_strided(shape, _strides_of(shape), dtype=TORCH_DTYPES[dtype], device=like.device)

    def direct_call(self, result: Form, launch: Run) -> Callable[[Any, Any, None], Any]:
        """With all that it can looked up ahead, since Python's share is most of a small product's time."""
        shape, strides, dtype = result.shape, _strides_of(result.shape), TORCH_DTYPES[result.dtype]
        device = torch.device("cpu") if result.gpu is None else torch.device("cuda", result.gpu)

        def call(a: Any, b: Any, _: None) -> Any:
            c = torch.empty_strided(shape, strides, dtype=dtype, device=device)
            launch(self, c, [a.data_ptr(), b.data_ptr(), c.data_ptr()])
            return c

        return call

    def permuted(self, array: Any, axes: Axes) -> Any:
        return array if list(axes) == sorted(axes) else array.permute(axes)

    def assign(self, target: Any, source: Any) -> None:
        target.copy_(source)


PYTORCH = PyTorch()
