"""Vulkan's devices, in the catalog's terms."""

from functools import cache
from typing import Any

import vulkan as vk

from matmark.backends.drivers import caveat_for, estimated_cache_bytes
from matmark.backends.vulkan.compiler import glslc_version
from matmark.backends.vulkan.instance import (
    COOPERATIVE_MATRIX,
    NO_DRIVER,
    VERSION_1_2,
    PhysicalDevice,
    instance,
)
from matmark.backends.vulkan.peers import PEERS
from matmark.catalog.device import KINDS, Device, MatrixShape
from matmark.errors import Unavailable

_KIND_OF_TYPE = {
    vk.VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU: "discrete",
    vk.VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU: "integrated",
    vk.VK_PHYSICAL_DEVICE_TYPE_CPU: "cpu",
}
_TRANSLATORS = {
    vk.VK_DRIVER_ID_MOLTENVK: "Metal",
    vk.VK_DRIVER_ID_MESA_DOZEN: "Direct3D 12",
    vk.VK_DRIVER_ID_MESA_VENUS: "the host's Vulkan, across a virtual machine",
    28: "Metal",  # KosmicKrisp, which is newer than the binding
}
_QUEUE_ABILITIES = {
    "graphics": vk.VK_QUEUE_GRAPHICS_BIT,
    "compute": vk.VK_QUEUE_COMPUTE_BIT,
    "transfer": vk.VK_QUEUE_TRANSFER_BIT,
    "sparse": vk.VK_QUEUE_SPARSE_BINDING_BIT,
    "video decode": 0x20,
    "video encode": 0x40,
    "optical flow": 0x100,
}
# The types of A and B, and of the sum, with the feature that the first takes in a shader.
_MATRIX_ELEMENTS = {
    (vk.VK_COMPONENT_TYPE_FLOAT16_KHR, vk.VK_COMPONENT_TYPE_FLOAT32_KHR): ("float16", "shaderFloat16"),
    (vk.VK_COMPONENT_TYPE_UINT8_KHR, vk.VK_COMPONENT_TYPE_UINT32_KHR): ("uint8", "shaderInt8"),
}
# Their cooperative matrices hold each element once, in the same place in every shader, and keep float16's
# subnormals. They add whole numbers exactly. Vulkan promises none of that and has no query for it; AMD's
# RDNA 3 holds elements twice, and adds with a slight error.
_KNOWN_FRAGMENTS = (vk.VK_DRIVER_ID_NVIDIA_PROPRIETARY, vk.VK_DRIVER_ID_MESA_LLVMPIPE)
_FOR_FRAGMENTS = {"cooperativeMatrix", "bufferDeviceAddress", "shaderInt64"}  # they are read by address
_LAVAPIPE_LOOP_ITERATIONS = 65_535


@cache
def find_devices() -> list[tuple[Device, PhysicalDevice]]:
    """Best first."""
    try:
        present = [PhysicalDevice(handle) for handle in vk.vkEnumeratePhysicalDevices(instance())]
    except vk.VkError as error:
        raise Unavailable(f"{NO_DRIVER} ({type(error).__name__})") from None
    usable = [x for x in present if x.properties.apiVersion >= VERSION_1_2 and x.timed_family is not None]
    if not usable:
        names = ", ".join(each.properties.deviceName for each in present)
        raise Unavailable(
            f"{names} lacks Vulkan 1.2 or timestamps. Update its driver" if names else NO_DRIVER
        )
    distinct = {_identity(each): each for each in usable}.values()  # two manifests may name one driver
    ordered = sorted(distinct, key=lambda each: KINDS.index(_kind(each)))
    return [(_describe(each, index), each) for index, each in enumerate(ordered)]


def _identity(physical: PhysicalDevice) -> tuple[object, ...]:
    ids = physical.query("IDProperties")
    return bytes(ids.deviceUUID), bytes(ids.driverUUID), _pci_address(physical)


def _kind(physical: PhysicalDevice) -> str:
    return _KIND_OF_TYPE.get(physical.properties.deviceType, "virtual")


def _describe(physical: PhysicalDevice, index: int) -> Device:
    properties, limits, kind = physical.properties, physical.limits, _kind(physical)
    core_1_1, core_1_2 = physical.query("Vulkan11Properties"), physical.query("Vulkan12Properties")
    features = _features(physical, core_1_2)
    driver = f"{_text(core_1_2.driverName)} {_text(core_1_2.driverInfo) or properties.driverVersion}"
    heaps = list(physical.memory.memoryHeaps)[: physical.memory.memoryHeapCount]
    version = properties.apiVersion
    is_lavapipe = core_1_2.driverID == vk.VK_DRIVER_ID_MESA_LLVMPIPE
    return Device(
        backend="vulkan",
        index=index,
        name=properties.deviceName,
        kind=kind,
        api_version=f"{version >> 22 & 0x7F}.{version >> 12 & 0x3FF}.{version & 0xFFF}",
        driver_version=driver,
        memory_bytes=max(heap.size for heap in heaps if heap.flags & vk.VK_MEMORY_HEAP_DEVICE_LOCAL_BIT),
        max_buffer_bytes=min(limits.maxStorageBufferRange, core_1_1.maxMemoryAllocationSize),
        cache_bytes=estimated_cache_bytes(kind),
        compute_units=_compute_units(physical),
        max_block=tuple(limits.maxComputeWorkGroupSize),
        max_block_threads=limits.maxComputeWorkGroupInvocations,
        max_grid=tuple(limits.maxComputeWorkGroupCount),
        shared_bytes=limits.maxComputeSharedMemorySize,
        subgroup_size=core_1_1.subgroupSize,
        max_loop_iterations=_LAVAPIPE_LOOP_ITERATIONS if is_lavapipe else Device.max_loop_iterations,
        features=features,
        matrix_shapes=_matrix_shapes(physical, features) if COOPERATIVE_MATRIX in features else (),
        libraries={peer: driver for peer, _ in PEERS} | {"glslc": glslc_version()},
        uuid=bytes(core_1_1.deviceUUID).hex(),
        pci_address=_pci_address(physical),
        caveat=caveat_for("Vulkan", kind, _TRANSLATORS.get(core_1_2.driverID, "")),
        details={f"queue family {at}": _family_text(x) for at, x in enumerate(physical.queue_families)},
    )


def _features(physical: PhysicalDevice, core_1_2: Any) -> frozenset[str]:
    """Under Vulkan's names, and under the names that all back ends share."""
    held = {feature for features in physical.features().values() for feature in features}
    float32_is_independent = (
        core_1_2.denormBehaviorIndependence != vk.VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE
    )
    derived = {
        "int8": {"shaderInt8", "storageBuffer8BitAccess"} <= held,
        "int64": "shaderInt64" in held,
        "float16": {"shaderFloat16", "storageBuffer16BitAccess"} <= held,
        "bfloat16": {"shaderInt16", "storageBuffer16BitAccess"} <= held,  # shaders get its bits
        "float64": "shaderFloat64" in held,
        # These three hold because compiler.py asks for them in every shader.
        "subnormals": core_1_2.shaderDenormPreserveFloat32 and float32_is_independent,
        "shaderSignedZeroInfNanPreserveFloat32": core_1_2.shaderSignedZeroInfNanPreserveFloat32,
        "shaderSignedZeroInfNanPreserveFloat64": core_1_2.shaderSignedZeroInfNanPreserveFloat64,
        COOPERATIVE_MATRIX: {"cooperativeMatrix", "computeFullSubgroups", "vulkanMemoryModel"} <= held,
        "matrix_fragments": held >= _FOR_FRAGMENTS and core_1_2.driverID in _KNOWN_FRAGMENTS,
        "exact_matrix_sums": core_1_2.driverID in _KNOWN_FRAGMENTS,
    }
    return frozenset(held | {name for name, holds in derived.items() if holds})


def _matrix_shapes(physical: PhysicalDevice, features: frozenset[str]) -> tuple[MatrixShape, ...]:
    shapes = []
    for each in physical.cooperative_products():
        element, feature = _MATRIX_ELEMENTS.get((each.AType, each.CType), ("", ""))
        is_plain = (each.AType, each.CType) == (
            each.BType,
            each.ResultType,
        ) and not each.saturatingAccumulation
        if feature in features and is_plain and each.scope == vk.VK_SCOPE_SUBGROUP_KHR:
            shapes.append(MatrixShape(element, each.MSize, each.NSize, each.KSize))
    return tuple(shapes)


def _compute_units(physical: PhysicalDevice) -> int:
    if "VK_NV_shader_sm_builtins" in physical.extensions:
        return int(physical.query("ShaderSMBuiltinsPropertiesNV").shaderSMCount)
    if "VK_AMD_shader_core_properties2" in physical.extensions:
        return int(physical.query("ShaderCoreProperties2AMD").activeComputeUnitCount)
    return 0


def _pci_address(physical: PhysicalDevice) -> str:
    if "VK_EXT_pci_bus_info" not in physical.extensions:
        return ""
    pci = physical.query("PCIBusInfoPropertiesEXT")
    return f"{pci.pciDomain:04x}:{pci.pciBus:02x}:{pci.pciDevice:02x}"


def _family_text(family: Any) -> str:
    abilities = ", ".join(name for name, bit in _QUEUE_ABILITIES.items() if family.queueFlags & bit)
    return f"{family.queueCount} × {abilities}; timestamps of {family.timestampValidBits} bits"


def _text(characters: Any) -> str:
    return str(vk.ffi.string(characters).decode(errors="replace"))
