"""Compiled passes, bound to their arguments so that a launch is one call of the driver."""

import ctypes
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from matmark.backends.cuda import driver
from matmark.backends.cuda.binding import load_cupy
from matmark.backends.cuda.compiler import Binary, compile_kernel
from matmark.catalog.launch import Argument, Buffer, Pass, TensorMap
from matmark.errors import BuildError, Unsupported

_MAX_THREADS_PER_BLOCK = 0
_MAX_DYNAMIC_SHARED_BYTES = 8


class Kernel:
    """One function in the current device's context."""

    def __init__(self, binary: Binary) -> None:
        self._module = load_cupy().cuda.function.Module()
        self._module.load(binary.cubin)
        self.handle: int = self._module.get_function(binary.symbol).ptr
        self._parameter_sizes = driver.parameter_sizes(self.handle)
        self._most_threads = load_cupy().cuda.driver.funcGetAttribute(_MAX_THREADS_PER_BLOCK, self.handle)
        self._shared_bytes = 0

    def prepare(self, launch: Pass, values: Sequence[np.ndarray]) -> None:
        sizes = [value.nbytes for value in values]
        if self._parameter_sizes not in (None, sizes):
            raise BuildError(
                f"{launch.source}: {launch.entry} takes parameters of {self._parameter_sizes} bytes, but "
                f"args gives {sizes}. Sizes are 32-bit ints, and alpha and beta have C's type"
            )
        if (threads := launch.block[0] * launch.block[1] * launch.block[2]) > self._most_threads:
            raise Unsupported(
                f"its block has {threads} threads; its registers or launch bounds allow {self._most_threads}"
            )
        if launch.shared_bytes > self._shared_bytes:
            self._shared_bytes = launch.shared_bytes
            load_cupy().cuda.driver.funcSetAttribute(
                self.handle, _MAX_DYNAMIC_SHARED_BYTES, launch.shared_bytes
            )


class BoundKernel:
    def __init__(self, kernel: Kernel, launch: Pass, addresses: Mapping[str, int]) -> None:
        self._kernel = kernel
        self._values = [_value_of(argument, addresses) for argument in launch.args]
        kernel.prepare(launch, self._values)
        pointers = (ctypes.c_void_p * len(self._values))(*(value.ctypes.data for value in self._values))
        self._config = driver.LaunchConfig(launch.grid, launch.block, launch.shared_bytes)
        if launch.starts_early:
            self._config.allow_early_start()
        self._arguments = (ctypes.byref(self._config), ctypes.c_void_p(kernel.handle), pointers, None)

    def enqueue(self, stream: int) -> None:
        self._config.stream = stream
        driver.call("cuLaunchKernelEx", *self._arguments)


class KernelCache:
    """Builds and loads each kernel once."""

    def __init__(self, capability: int) -> None:
        self._capability = capability
        self._kernels: dict[Any, Kernel] = {}

    def bind(self, passes: Sequence[Pass], addresses: Mapping[str, int]) -> list[BoundKernel]:
        keys = [(each.source, each.entry, *each.defines.items()) for each in passes]
        if missing := {key: each for key, each in zip(keys, passes, strict=True) if key not in self._kernels}:
            with ThreadPoolExecutor() as pool:
                binaries = list(pool.map(self._compile, missing.values()))
            self._kernels |= {key: Kernel(binary) for key, binary in zip(missing, binaries, strict=True)}
        return [
            BoundKernel(self._kernels[key], each, addresses) for key, each in zip(keys, passes, strict=True)
        ]

    def _compile(self, launch: Pass) -> Binary:
        return compile_kernel(launch.source, launch.entry, launch.defines, self._capability)


def _value_of(argument: Argument, addresses: Mapping[str, int]) -> np.ndarray:
    if isinstance(argument, TensorMap):
        return driver.encode_tensor_map(argument, addresses[argument.buffer.name])
    if isinstance(argument, Buffer):
        return np.array(addresses[argument.name], np.uint64)
    return np.array(argument)
