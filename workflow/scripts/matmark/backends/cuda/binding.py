"""Importing CuPy, finding NVIDIA's libraries, and turning their faults into matmark's."""

import ctypes
import importlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from matmark.errors import DeviceError, Unavailable


@cache
def load_cupy() -> Any:
    # conda's CuPy finds its toolkit through variables that only an activated environment has.
    for toolkit in Path(sys.prefix).glob("targets/*-linux"):
        os.environ.setdefault("CUDA_PATH", str(toolkit))
    return load_module("cupy", "CuPy")


def load_module(name: str, package: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        cause = (
            "is not installed" if name.startswith(str(error.name)) else f"does not load ({one_line(error)})"
        )
        raise Unavailable(
            f"{package} {cause}. Run `make env`, or install matmark with its cuda13 extra"
        ) from None


@cache
def load_library(name: str) -> ctypes.CDLL | None:
    """`nvrtc` or `cublas`, from wherever CuPy would take it: pip, conda or the system."""
    load_cupy()
    from cuda import pathfinder

    try:
        return ctypes.CDLL(pathfinder.load_nvidia_dynamic_lib(name).abs_path)
    except (RuntimeError, OSError):
        return None


@contextmanager
def device_errors() -> Iterator[None]:
    cuda = load_cupy().cuda
    try:
        yield
    except (cuda.runtime.CUDARuntimeError, cuda.driver.CUDADriverError, MemoryError) as error:
        raise DeviceError(one_line(error)) from None


def one_line(error: BaseException) -> str:
    return " ".join(str(error).split())[:200]
