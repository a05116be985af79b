"""The processor: C kernels, built where they run, and NumPy."""

import os
import platform

import psutil

from matmark.backends import host
from matmark.backends.base import Session
from matmark.backends.cpu import peers
from matmark.backends.cpu.compiler import find_compiler
from matmark.backends.cpu.session import CpuSession
from matmark.catalog.device import Device


def list_devices() -> list[Device]:
    compiler, memory_bytes = find_compiler(), int(psutil.virtual_memory().total)
    libraries = peers.versions()
    if compiler:
        libraries["cc"] = " ".join([compiler.version, *compiler.options])
    features = {"int8", "int64", "float64", "bfloat16", "subnormals"}
    if compiler is None or "__FLT16_MAX__" in compiler.macros:
        features.add("float16")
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
            compute_units=os.cpu_count() or 1,
            features=frozenset(features),
            libraries=libraries,
            details={"vectors": compiler.vector_extension} if compiler else {},
        )
    ]


def open_session(device: Device, threads: int) -> Session:
    return CpuSession(threads)
