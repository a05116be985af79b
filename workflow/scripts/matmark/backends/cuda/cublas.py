"""cuBLAS, called directly, so that nothing but the library is in its time.

It is column-major throughout: a row-major matrix is the transpose of what it sees.
"""

import ctypes
from collections.abc import Callable, Mapping
from ctypes import byref, c_int, c_size_t, c_void_p
from typing import Any

import numpy as np

from matmark.backends.cuda.binding import load_cupy, load_library
from matmark.errors import DeviceError, Unsupported
from matmark.problems.case import Problem

_WORKSPACE_BYTES = 32 << 20  # what NVIDIA recommends for Hopper, and the most for any GPU
_DATA_TYPES = {"float32": 0, "float64": 1, "float16": 2, "bfloat16": 14}
_COMPUTE_FLOAT32, _COMPUTE_FLOAT64, _COMPUTE_TF32 = 68, 70, 77
_AS_STORED, _TRANSPOSED = 0, 1
_DEFAULT_ALGORITHM = -1


def version() -> str:
    """Empty if the library is missing."""
    library = load_library("cublas")
    if library is None:
        return ""
    parts = [c_int() for _ in range(3)]
    for index, part in enumerate(parts):
        library.cublasGetProperty(index, byref(part))
    return ".".join(str(part.value) for part in parts)


class Cublas:
    def __init__(self) -> None:
        library = load_library("cublas")
        if library is None:
            raise Unsupported("cuBLAS is not installed")
        self._library, self._handle = library, c_void_p()
        library.cublasGetStatusString.restype = ctypes.c_char_p
        self._call("cublasCreate_v2", byref(self._handle))
        self._workspace = load_cupy().cuda.Memory(_WORKSPACE_BYTES)
        self._stream: int | None = None

    def bind_gemm(
        self, problem: Problem, addresses: Mapping[str, int], allow_tf32: bool
    ) -> Callable[[int], None]:
        first, second = addresses["a"], addresses["b"]
        if not problem.output.column_major:
            problem, first, second = problem.transposed(), second, first
        a, b, c = problem.operands.values()
        element, product = _DATA_TYPES[problem.dtype], _DATA_TYPES[c.element.name]
        single = _COMPUTE_TF32 if allow_tf32 else _COMPUTE_FLOAT32
        return self._bind(
            "cublasGemmEx",
            *(_AS_STORED if each.column_major else _TRANSPOSED for each in (a, b)),
            *(problem.m, problem.n, problem.k),
            _by_reference(problem.scalar("alpha")),
            *(c_void_p(first), element, a.rows if a.column_major else a.columns),
            *(c_void_p(second), element, b.rows if b.column_major else b.columns),
            _by_reference(problem.scalar("beta")),
            *(c_void_p(addresses["c"]), product, c.rows),
            _COMPUTE_FLOAT64 if problem.dtype == "float64" else single,
            _DEFAULT_ALGORITHM,
        )

    def bind_transpose(self, problem: Problem, addresses: Mapping[str, int]) -> Callable[[int], None]:
        """b = 1·aᵀ + 0·b, by `geam`."""
        name, real = (
            ("cublasDgeam", np.float64) if problem.dtype == "float64" else ("cublasSgeam", np.float32)
        )
        m, n, a, b = problem.m, problem.n, c_void_p(addresses["a"]), c_void_p(addresses["b"])
        one, zero = _by_reference(real(1)), _by_reference(real(0))
        return self._bind(name, _TRANSPOSED, _AS_STORED, m, n, one, a, n, zero, b, m, b, m)

    def close(self) -> None:
        self._call("cublasDestroy_v2", self._handle)

    def _bind(self, name: str, *arguments: Any) -> Callable[[int], None]:
        def enqueue(stream: int) -> None:
            if stream != self._stream:
                self._use(stream)
            self._call(name, self._handle, *arguments)

        return enqueue

    def _use(self, stream: int) -> None:
        # In this order, since setting the stream drops the workspace.
        self._call("cublasSetStream_v2", self._handle, c_void_p(stream))
        workspace = c_void_p(self._workspace.ptr)
        self._call("cublasSetWorkspace_v2", self._handle, workspace, c_size_t(_WORKSPACE_BYTES))
        self._stream = stream

    def _call(self, name: str, *arguments: Any) -> None:
        if status := getattr(self._library, name)(*arguments):
            raise DeviceError(f"{name}: {self._library.cublasGetStatusString(status).decode()}")


def _by_reference(scalar: np.generic) -> Any:
    return ctypes.create_string_buffer(scalar.tobytes(), 16)
