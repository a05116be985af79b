"""OpenCL through pyopencl, timed by profiling events."""

import os

from matmark.backends.base import Session
from matmark.catalog.device import Device
from matmark.errors import Unavailable

DRIVER_COMPILES = True


def list_devices() -> list[Device]:
    _import_binding()
    from matmark.backends.opencl.devices import find_devices

    return [device for device, _ in find_devices()]


def open_session(device: Device, threads: int) -> Session:
    _import_binding()
    from matmark.backends.opencl.devices import find_devices
    from matmark.backends.opencl.session import OpenCLSession

    return OpenCLSession(*find_devices()[device.index])


def _import_binding() -> None:
    os.environ["PYOPENCL_NO_CACHE"] = "1"  # its caches take locks, which a killed worker leaves behind
    try:
        import pyopencl  # noqa: F401
    except (ImportError, OSError) as error:
        raise Unavailable(f"pyopencl does not load ({error}). Install it: pip install pyopencl") from None
