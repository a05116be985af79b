"""NVIDIA GPUs, through CuPy and NVRTC."""

from matmark.backends.base import Session
from matmark.backends.cuda.devices import list_devices
from matmark.backends.cuda.session import CudaSession
from matmark.catalog.device import Device

__all__ = ["list_devices", "open_session"]


def open_session(device: Device, threads: int) -> Session:
    return CudaSession(device)
