"""From the `device` argument to the runners that may take a call. A driver is loaded only to be used."""

import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from matmark.api.arrays import is_cupy
from matmark.api.runners import CopyingRunner, CupyRunner, HostRunner, Runner
from matmark.backends import load_backend
from matmark.catalog.device import Device
from matmark.declared_backends import BACKENDS
from matmark.documents import suggestion
from matmark.errors import Unavailable, Unsupported
from matmark.measure.discovery import best_device, discover
from matmark.problems.case import Problem

_GPU_NODES = ("dri/*", "nvidia*", "kfd", "dxg", "mali*", "kgsl*")  # under /dev on Linux
_opening = threading.Lock()


def runners_for(device: str, array: Any) -> list[Runner]:
    """In the order in which to try them."""
    with _opening:
        if not is_cupy(array):
            return _host_runners(device)
        if device not in ("best", "cuda", f"cuda:{array.device.id}"):
            raise ValueError(
                f"the arrays are on cuda:{array.device.id}, and stay there. For '{device}', pass NumPy arrays"
            )
        return [_cupy_runner(array.device.id)]


def run(runners: Sequence[Runner], problem: Problem, matrices: Mapping[str, Any]) -> None:
    for runner in runners[:-1]:
        with suppress(Unsupported):  # raised before anything is written
            return runner.prepare(problem)(matrices)
    return runners[-1].prepare(problem)(matrices)


@cache
def _host_runners(name: str) -> list[Runner]:
    if name == "best":
        gpu = _best_gpu()
        return (_host_runners(gpu.id) if gpu else []) + _host_runners("cpu")
    backend = str(name).partition(":")[0]
    if backend not in BACKENDS:
        raise ValueError(f"{name!r} is not a device. {suggestion(name, ['best', *BACKENDS])}")
    devices = _devices(backend)
    if name == backend:
        return _host_runners(best_device(devices).id)
    if (device := next((each for each in devices if each.id == name), None)) is None:
        raise Unavailable(f"there is no {name}, only {', '.join(each.id for each in devices)}")
    return [HostRunner(device) if backend == "cpu" else CopyingRunner(device)]


@cache
def _cupy_runner(index: int) -> Runner:
    return CupyRunner(_devices("cuda")[index])


@cache
def _devices(backend: str) -> list[Device]:
    return load_backend(backend).list_devices()


def _best_gpu() -> Device | None:
    with suppress(Unavailable):
        return best_device(_devices("cuda"))
    if sys.platform == "linux" and not any(any(Path("/dev").glob(nodes)) for nodes in _GPU_NODES):
        return None
    # Asked in other processes, which keeps software drivers and their LLVMs out of the caller's.
    gpus = [device for device in discover(["opencl", "vulkan"]).devices if not device.is_software]
    return best_device(gpus) if gpus else None
