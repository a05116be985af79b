"""The libraries that CUDA's kernels are measured against."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from matmark.backends.cuda import cublas, cublaslt
from matmark.backends.cuda.binding import load_cupy
from matmark.backends.cuda.driver import call
from matmark.catalog.launch import Buffer, Pass
from matmark.errors import Unsupported
from matmark.ops.base import Problem

Enqueue = Callable[[int], None]  # takes a stream's handle


def _arrays(problem: Problem, addresses: Mapping[str, int]) -> list[Any]:
    """The benchmark's memory as CuPy's arrays, whose operators take the current stream by themselves."""
    cupy, arrays = load_cupy(), []
    for name, operand in problem.operands.items():
        memory = cupy.cuda.UnownedMemory(addresses[name], operand.size_bytes, None, cupy.cuda.Device().id)
        image = cupy.ndarray(operand.size_bytes, "uint8", cupy.cuda.MemoryPointer(memory, 0))
        arrays.append(operand.matrix_of(image))
    return arrays


def _cupy_matmul(problem: Problem, addresses: Mapping[str, int]) -> Enqueue:
    if not cublas.version():
        raise Unsupported("CuPy's matmul needs cuBLAS, which is not installed")
    a, b, c = _arrays(problem, addresses)
    if problem.output.column_major:  # CuPy would compute a row-major result, and then copy it
        a, b, c = (each.swapaxes(-1, -2) for each in (b, a, c))
    return lambda _: load_cupy().matmul(a, b, out=c)


def _cupy_transpose(problem: Problem, addresses: Mapping[str, int]) -> Enqueue:
    a, b = _arrays(problem, addresses)
    return lambda _: load_cupy().copyto(b, a.swapaxes(-1, -2))


def _cupy_transpose_in_place(problem: Problem, addresses: Mapping[str, int]) -> Enqueue:
    (a,) = _arrays(problem, addresses)
    return lambda _: load_cupy().copyto(a, a.swapaxes(-1, -2).copy())


def _copy(problem: Problem, addresses: Mapping[str, int]) -> Enqueue:
    return partial(call, "cuMemcpyAsync", addresses["b"], addresses["a"], problem.output.size_bytes)


PEERS: dict[tuple[str, str], Callable[[Problem, Mapping[str, int]], Enqueue]] = {
    ("cublas", "gemm"): cublas.bind_gemm,
    ("cublas", "transpose"): cublas.bind_transpose,
    ("cublaslt", "gemm"): cublaslt.bind_gemm,
    ("cublas_tf32", "gemm"): partial(cublas.bind_gemm, allow_tf32=True),
    ("cupy", "gemm"): _cupy_matmul,
    ("cupy", "transpose"): _cupy_transpose,
    ("cupy", "transpose_inplace"): _cupy_transpose_in_place,
    ("copy", "copy"): _copy,
}


_CALLS_OF_PASSES: dict[str, Callable[..., Enqueue]] = {"byte_product": cublas.bind_byte_product}


def bind_library_call(step: Pass, addresses: Mapping[str, int]) -> Enqueue:
    """For a peer whose launcher puts a library's calls between kernels."""
    arguments = (addresses[x.name] if isinstance(x, Buffer) else np.asarray(x).item() for x in step.args)
    return _CALLS_OF_PASSES[step.entry](*arguments)


def versions(driver: str) -> dict[str, str]:
    """Of the peers that are installed."""
    found = {"cupy": load_cupy().__version__, "copy": driver}
    found |= {peer: cublas.version() for peer, _ in PEERS if peer.startswith("cublas")}
    return {peer: version for peer, version in found.items() if version}
