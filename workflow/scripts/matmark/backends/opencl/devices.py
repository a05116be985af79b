"""OpenCL's devices, in the catalog's terms."""

import ctypes
import struct
from contextlib import suppress
from functools import cache
from typing import Any

import pyopencl as cl

from matmark.backends.drivers import caveat_for, estimated_cache_bytes
from matmark.backends.opencl import peers
from matmark.catalog.device import KINDS, Device
from matmark.errors import Unavailable

_CL_DEVICE_UUID_KHR = 0x106A
_CL_DEVICE_PCI_BUS_INFO_KHR = 0x410F
_CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE = 0x1067
_MAX_GROUPS = 2**31 - 1  # OpenCL limits only the global size, to a size_t
# Platforms that sit on another API, by a part of their own or their device's name.
_TRANSLATORS = {"OpenCLOn12": "Direct3D 12", "clvk": "Vulkan", "zink": "Vulkan", "Apple M": "Metal"}


@cache
def find_devices() -> list[tuple[Device, Any]]:
    """Each with pyopencl's handle, best first."""
    try:
        platforms = cl.get_platforms()
    except cl.Error:
        platforms = []
    handles: list[Any] = []
    # Two .icd files may name one driver.
    for platform in {(each.vendor, each.name, each.version): each for each in platforms}.values():
        with suppress(cl.Error):  # a driver without its hardware
            handles += [each for each in platform.get_devices() if each.available and each.compiler_available]
    if not handles:
        raise Unavailable(
            "no OpenCL driver offers a device. Install your GPU's, "
            "or one for the CPU: pip install pocl-binary-distribution"
        )
    handles.sort(key=lambda handle: KINDS.index(_kind(handle)))
    return [(_describe(handle, index), handle) for index, handle in enumerate(handles)]


def _describe(handle: Any, index: int) -> Device:
    kind, platform, extensions = _kind(handle), handle.platform, set(handle.extensions.split())
    names = f"{platform.name} {handle.name}"
    translated_to = next((api for part, api in _TRANSLATORS.items() if part in names), "")
    holds = {
        "int8": True,
        "int64": handle.profile == "FULL_PROFILE" or "cles_khr_int64" in extensions,
        "float16": "cl_khr_fp16" in extensions,
        "bfloat16": True,  # kernels get its bits
        "float64": "cl_khr_fp64" in extensions,
        "subnormals": handle.single_fp_config & cl.device_fp_config.DENORM,
    }
    x, y, z = handle.max_work_item_sizes[:3]
    return Device(
        backend="opencl",
        index=index,
        name=handle.name.strip(),
        kind=kind,
        api_version=handle.version.split()[1],
        driver_version=handle.driver_version.strip(),
        memory_bytes=handle.global_mem_size,
        max_buffer_bytes=handle.max_mem_alloc_size,
        # Drivers may report a lower level than the last: NVIDIA's gives the sum of its L1 caches.
        cache_bytes=max(handle.global_mem_cache_size, estimated_cache_bytes(kind)),
        compute_units=handle.max_compute_units,
        max_block=(x, y, z),
        max_block_threads=handle.max_work_group_size,
        max_grid=(_MAX_GROUPS, _MAX_GROUPS, _MAX_GROUPS),
        shared_bytes=handle.local_mem_size,
        subgroup_size=1 if kind == "cpu" else _subgroup_size(handle, extensions),
        features=frozenset(extensions | {name for name, held in holds.items() if held}),
        libraries=peers.versions(handle.driver_version.strip()),
        uuid=_raw_info(handle, _CL_DEVICE_UUID_KHR, 16).hex() if "cl_khr_device_uuid" in extensions else "",
        pci_address=_pci_address(handle, extensions),
        caveat=caveat_for("OpenCL", kind, translated_to),
        details={"platform": f"{platform.name}, {platform.version}".strip()},
    )


def _kind(handle: Any) -> str:
    if handle.type & cl.device_type.CPU or "Basic Render" in handle.name:  # Direct3D's own software device
        return "cpu"
    with suppress(cl.Error):  # the query is deprecated
        if handle.host_unified_memory:
            return "integrated"
    return "discrete"


def _subgroup_size(handle: Any, extensions: set[str]) -> int:
    if "cl_nv_device_attribute_query" in extensions:
        return int(handle.warp_size_nv)
    if "cl_amd_device_attribute_query" in extensions:
        return int(handle.wavefront_width_amd)
    multiple = _raw_info(handle, _CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, struct.calcsize("N"))
    return max(1, struct.unpack("N", multiple)[0]) if multiple else 1


def _pci_address(handle: Any, extensions: set[str]) -> str:
    if "cl_khr_pci_bus_info" in extensions and (info := _raw_info(handle, _CL_DEVICE_PCI_BUS_INFO_KHR, 16)):
        return "{:04x}:{:02x}:{:02x}".format(*struct.unpack("4I", info))
    with suppress(cl.Error):
        if "cl_amd_device_attribute_query" in extensions:
            return f"0000:{handle.topology_amd.bus & 0xFF:02x}:{handle.topology_amd.device:02x}"
    return ""


def _raw_info(handle: Any, name: int, size_bytes: int) -> bytes:
    """For queries that pyopencl lacks, through the loader that it is linked to. Empty if refused."""
    answer = ctypes.create_string_buffer(size_bytes)
    query = ctypes.CDLL(cl._cl.__file__).clGetDeviceInfo
    status = query(ctypes.c_void_p(handle.int_ptr), name, ctypes.c_size_t(size_bytes), answer, None)
    return b"" if status else answer.raw
