"""The process's one instance, and what Vulkan says of each physical device.

The binding frees what a nested struct points to once that struct is gone, so each has a name of its own.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import vulkan as vk

from matmark.errors import DeviceError, Unavailable

VERSION_1_2, VERSION_1_3 = vk.VK_MAKE_VERSION(1, 2, 0), vk.VK_MAKE_VERSION(1, 3, 0)
COOPERATIVE_MATRIX = "VK_KHR_cooperative_matrix"
NO_DRIVER = "no Vulkan 1.2 driver offers a device. Install your GPU's, or Mesa's lavapipe for the CPU"
_PORTABILITY = "VK_KHR_portability_enumeration"

# What a session turns on where the device has it: all that compute shaders commonly want.
_WANTED_FEATURES = {
    "Features": ("shaderFloat64", "shaderInt64", "shaderInt16"),
    "Vulkan11Features": ("storageBuffer16BitAccess",),
    "Vulkan12Features": (
        "shaderFloat16",
        "shaderInt8",
        "storageBuffer8BitAccess",
        "scalarBlockLayout",
        "bufferDeviceAddress",
        "shaderSubgroupExtendedTypes",
        "shaderBufferInt64Atomics",
        "shaderSharedInt64Atomics",
        "vulkanMemoryModel",
        "vulkanMemoryModelDeviceScope",
    ),
    "Vulkan13Features": ("computeFullSubgroups", "shaderIntegerDotProduct"),
    "CooperativeMatrixFeaturesKHR": ("cooperativeMatrix",),
}


@contextmanager
def device_errors() -> Iterator[None]:
    try:
        yield
    except vk.VkErrorDeviceLost:
        raise DeviceError("the device was lost: a shader faulted, or the watchdog reset the GPU") from None
    except (vk.VkError, vk.VkException) as error:
        raise DeviceError(f"the driver answered {type(error).__name__}") from None


@cache
def instance() -> Any:
    try:
        offered = {each.extensionName for each in vk.vkEnumerateInstanceExtensionProperties(None)}
        portable = _PORTABILITY in offered  # MoltenVK is listed only for those who ask
        application = vk.VkApplicationInfo(pApplicationName="matmark", apiVersion=VERSION_1_3)
        info = vk.VkInstanceCreateInfo(
            flags=vk.VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR if portable else 0,
            pApplicationInfo=application,
            ppEnabledExtensionNames=[_PORTABILITY] if portable else None,
        )
        return vk.vkCreateInstance(info, None)
    except vk.VkError as error:
        raise Unavailable(f"{NO_DRIVER} ({type(error).__name__})") from None


class PhysicalDevice:
    def __init__(self, handle: Any) -> None:
        self.handle = handle
        self.properties = vk.vkGetPhysicalDeviceProperties(handle)
        self.limits = self.properties.limits
        self.memory = vk.vkGetPhysicalDeviceMemoryProperties(handle)
        self.queue_families = vk.vkGetPhysicalDeviceQueueFamilyProperties(handle)
        self.extensions = {
            each.extensionName for each in vk.vkEnumerateDeviceExtensionProperties(handle, None)
        }

    @property
    def timed_family(self) -> int | None:
        """The first queue family that both computes and tells the time."""
        families = enumerate(self.queue_families)
        return next(
            (at for at, x in families if x.queueFlags & vk.VK_QUEUE_COMPUTE_BIT and x.timestampValidBits),
            None,
        )

    def query(self, name: str) -> Any:
        """The struct VkPhysicalDevice<name>, which must be one of properties."""
        answer = getattr(vk, f"VkPhysicalDevice{name}")()
        vk.vkGetPhysicalDeviceProperties2(self.handle, vk.VkPhysicalDeviceProperties2(pNext=answer))
        return answer

    def features(self) -> dict[str, list[str]]:
        """Those of the wanted features that the device has, by the name of their struct."""
        known = ["Features", "Vulkan11Features", "Vulkan12Features"]
        if self.properties.apiVersion >= VERSION_1_3:
            known.append("Vulkan13Features")
            known += ["CooperativeMatrixFeaturesKHR"] if COOPERATIVE_MATRIX in self.extensions else []
        found = {}
        for name in known:
            if name == "Features":
                answer = vk.vkGetPhysicalDeviceFeatures(self.handle)
            else:
                answer = getattr(vk, f"VkPhysicalDevice{name}")()
                vk.vkGetPhysicalDeviceFeatures2(self.handle, vk.VkPhysicalDeviceFeatures2(pNext=answer))
            found[name] = [feature for feature in _WANTED_FEATURES[name] if getattr(answer, feature)]
        return found

    def cooperative_products(self) -> list[Any]:
        # The binding's own wrapper leaves sType unset, which the specification forbids.
        name = "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR"
        function = vk.ffi.cast(f"PFN_{name}", vk.lib.vkGetInstanceProcAddr(instance(), name.encode()))
        count = vk.ffi.new("uint32_t*")
        function(self.handle, count, vk.ffi.NULL)
        blank = {"sType": vk.VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR}
        self._products = vk.ffi.new("VkCooperativeMatrixPropertiesKHR[]", [blank] * count[0])
        failed = function(self.handle, count, self._products)
        return [] if failed else list(self._products)
