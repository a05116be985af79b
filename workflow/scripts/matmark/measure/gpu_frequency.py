"""Keeping a GPU at its working clocks between short launches."""

import ctypes
from contextlib import suppress

from matmark.catalog.device import Device


def hold_clocks(device: Device) -> None:
    """For the life of this process. It changes no setting of the card.

    NVIDIA's driver keeps the clocks up while a CUDA context is open, as one is under CUDA and OpenCL. Under
    Vulkan it goes by load, which a loop that waits for every launch is too light to raise.
    """
    if device.backend != "vulkan" or "NVIDIA" not in device.driver_version:
        return
    with suppress(OSError, AttributeError):
        cuda, count = ctypes.CDLL("libcuda.so.1"), ctypes.c_int(0)
        if cuda.cuInit(0) or cuda.cuDeviceGetCount(ctypes.byref(count)):
            return
        for index in range(count.value):
            handle, uuid = ctypes.c_int(), ctypes.create_string_buffer(16)
            failed = cuda.cuDeviceGet(ctypes.byref(handle), index) or cuda.cuDeviceGetUuid(uuid, handle)
            if not failed and uuid.raw.hex() == device.uuid:
                cuda.cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), handle)
