"""The processor: C kernels, built where they run, and NumPy."""

import os
import platform

import numpy as np
import psutil
import threadpoolctl

from matmark.backends import host
from matmark.backends.base import Session
from matmark.backends.cpu.compiler import find_compiler
from matmark.backends.cpu.session import CpuSession
from matmark.catalog.device import Device


def list_devices() -> list[Device]:
    compiler, memory_bytes = find_compiler(), int(psutil.virtual_memory().total)
    numpy_version = ", ".join([np.__version__, *_blas_versions()])
    libraries = dict.fromkeys(("numpy", "numpy_limbs", "copy"), numpy_version)
    if compiler:
        libraries["cc"] = " ".join([compiler.version, *compiler.options])
    features = {"float64", "bfloat16", "subnormals"}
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


def _blas_versions() -> list[str]:
    pools = (pool for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas")
    return [
        " ".join(filter(None, map(pool.get, ("internal_api", "version", "architecture")))) for pool in pools
    ]
