"""The few calls of the CUDA driver that CuPy does not wrap."""

import ctypes
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from functools import cache
from typing import Any

import numpy as np

from matmark.catalog.launch import TensorMap
from matmark.errors import DeviceError, Unavailable

_TENSOR_ELEMENTS = {"uint8": 0, "uint16": 1, "uint32": 2, "float16": 6, "float32": 7, "bfloat16": 9}
_TENSOR_SWIZZLES = {0: 0, 32: 1, 64: 2, 128: 3}
_L2_PROMOTION_128_BYTES = 2
_PROGRAMMATIC_STREAM_SERIALIZATION = 6


class _LaunchAttribute(ctypes.Structure):
    _fields_ = (("id", c_int), ("padding", c_int), ("value", c_int * 16))


class LaunchConfig(ctypes.Structure):
    _fields_ = (
        ("grid", c_uint * 3),
        ("block", c_uint * 3),
        ("shared_bytes", c_uint),
        ("stream", c_void_p),
        ("attributes", ctypes.POINTER(_LaunchAttribute)),
        ("attribute_count", c_uint),
    )

    def allow_early_start(self) -> None:
        self.attributes = ctypes.pointer(_LaunchAttribute(_PROGRAMMATIC_STREAM_SERIALIZATION, 0, (1,)))
        self.attribute_count = 1


@cache
def library() -> ctypes.CDLL:
    try:
        return ctypes.CDLL("libcuda.so.1")
    except OSError:
        raise Unavailable("there is no NVIDIA driver (libcuda.so.1 does not load)") from None


def call(name: str, *arguments: Any) -> None:
    if status := getattr(library(), name)(*arguments):
        text = c_char_p()
        library().cuGetErrorString(status, byref(text))
        raise DeviceError(f"{name}: {(text.value or b'unknown error').decode()} ({status})")


def device_uuid(index: int) -> str:
    handle, uuid = c_int(), ctypes.create_string_buffer(16)
    call("cuDeviceGet", byref(handle), index)
    call("cuDeviceGetUuid_v2", uuid, handle)
    return uuid.raw.hex()


def fill_words(address: int, word: int, count: int, stream: int) -> None:
    call("cuMemsetD32Async", c_uint64(address), c_uint(word), c_size_t(count), c_void_p(stream))


def parameter_sizes(function: int) -> list[int] | None:
    """In bytes. Drivers before CUDA 12.4 do not tell."""
    if not hasattr(library(), "cuFuncGetParamInfo"):
        return None
    sizes: list[int] = []
    offset, size = c_size_t(), c_size_t()
    while not library().cuFuncGetParamInfo(
        c_void_p(function), c_size_t(len(sizes)), byref(offset), byref(size)
    ):
        sizes.append(size.value)
    return sizes


def encode_tensor_map(tensor: TensorMap, address: int) -> np.ndarray:
    """The 128 bytes that a kernel takes by value. Reads outside the tensor give zeros."""
    room = np.zeros(128 + 64, np.uint8)
    encoded = room[-room.ctypes.data % 64 :][:128]
    rank = len(tensor.sizes)
    call(
        "cuTensorMapEncodeTiled",
        c_void_p(encoded.ctypes.data),
        _TENSOR_ELEMENTS[tensor.element],
        rank,
        c_void_p(address),
        (c_uint64 * rank)(*tensor.sizes),
        (c_uint64 * rank)(*tensor.strides_bytes),
        (c_uint * rank)(*tensor.box),
        (c_uint * rank)(*[1] * rank),
        0,  # not interleaved
        _TENSOR_SWIZZLES[tensor.swizzle_bytes],
        _L2_PROMOTION_128_BYTES,
        0,  # zeros, not NaN
    )
    return encoded
