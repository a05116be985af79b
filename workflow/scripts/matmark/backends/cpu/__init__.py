"""The processor: C kernels, built where they run, and NumPy."""

import ctypes
import os
import platform
import sys

import psutil

from matmark.backends import host
from matmark.backends.base import Session
from matmark.backends.cpu import peers
from matmark.backends.cpu.compiler import build_entry, find_compiler
from matmark.backends.cpu.session import CpuSession
from matmark.catalog.device import Device
from matmark.catalog.launch import Pass

_WITHOUT_OPENMP = (
    "the C compiler has no OpenMP, so its kernels run on one thread. Install libomp, or set CC to gcc"
)


def list_devices() -> list[Device]:
    compiler, memory_bytes = find_compiler(), int(psutil.virtual_memory().total)
    libraries = peers.versions()
    if compiler:
        libraries["cc"] = " ".join([compiler.version, *compiler.options])
    features = {"int8", "int64", "float64", "bfloat16", "subnormals", "exact_matrix_sums"}
    if compiler is None or "__FLT16_MAX__" in compiler.macros:
        features.add("float16")
    if compiler and compiler.macros.keys() & {"__AVX512VNNI__", "__AVXVNNI__"}:
        features.add("vnni")
    if compiler and "__AMX_INT8__" in compiler.macros and _may_use_amx():
        features.add("amx")
    lacks_openmp = compiler is not None and not compiler.has_openmp
    return [
        Device(
            backend="cpu",
            index=0,
            name=host.processor_name(),
            kind="cpu",
            api_version=f"C on {platform.machine()}",
            driver_version=compiler.version if compiler else "no C compiler",
            memory_bytes=memory_bytes,
            max_buffer_bytes=memory_bytes,
            cache_bytes=host.last_level_cache_bytes(),
            core_cache_bytes=host.cache_bytes_by_level().get(2, 0),
            compute_units=os.cpu_count() or 1,
            features=frozenset(features),
            libraries=libraries,
            details={"vectors": compiler.vector_extension} if compiler else {},
            lacks_openmp=lacks_openmp,
            caveat=_WITHOUT_OPENMP if lacks_openmp else "",
        )
    ]


def _may_use_amx() -> bool:
    """A process must ask Linux for its registers. An older kernel or a sandbox refuses."""
    arch_prctl, request_permission, tile_data = 158, 0x1023, 18
    return (
        sys.platform == "linux" and ctypes.CDLL(None).syscall(arch_prctl, request_permission, tile_data) == 0
    )


def build(launch: Pass, device: Device) -> bytes:
    return build_entry(launch)[0].read_bytes()


def open_session(device: Device, threads: int) -> Session:
    return CpuSession(threads)
