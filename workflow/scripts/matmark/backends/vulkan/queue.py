"""A logical device and its one queue."""

from collections.abc import Callable, Sequence
from typing import Any

import vulkan as vk

from matmark.backends.vulkan.instance import COOPERATIVE_MATRIX, PhysicalDevice

Recorder = Callable[[Any], object]  # writes commands into the command buffer that it is given

_FOREVER_NS = 2**64 - 1  # the worker's supervisor keeps the time
_DEVICE_STAGES = vk.VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | vk.VK_PIPELINE_STAGE_TRANSFER_BIT
_DEVICE_WRITES = vk.VK_ACCESS_SHADER_WRITE_BIT | vk.VK_ACCESS_TRANSFER_WRITE_BIT
_DEVICE_READS = vk.VK_ACCESS_SHADER_READ_BIT | vk.VK_ACCESS_UNIFORM_READ_BIT | vk.VK_ACCESS_TRANSFER_READ_BIT


def barrier(commands: Any) -> None:
    """What follows, in this submission or a later one, sees all that came before."""
    _barrier(commands, _DEVICE_STAGES, _DEVICE_READS | _DEVICE_WRITES)


def barrier_for_host(commands: Any) -> None:
    _barrier(commands, vk.VK_PIPELINE_STAGE_HOST_BIT, vk.VK_ACCESS_HOST_READ_BIT)


def _barrier(commands: Any, stages: int, accesses: int) -> None:
    memory = vk.VkMemoryBarrier(srcAccessMask=_DEVICE_WRITES, dstAccessMask=accesses)
    vk.vkCmdPipelineBarrier(commands, _DEVICE_STAGES, stages, 0, 1, [memory], 0, None, 0, None)


class Queue:
    def __init__(self, physical: PhysicalDevice) -> None:
        self.physical, self.device = physical, _create_device(physical)
        self.has_addresses = "bufferDeviceAddress" in physical.features()["Vulkan12Features"]
        self._queue = vk.vkGetDeviceQueue(self.device, physical.timed_family, 0)
        pool_info = vk.VkCommandPoolCreateInfo(queueFamilyIndex=physical.timed_family)
        self._pool = vk.vkCreateCommandPool(self.device, pool_info, None)
        self._fence = vk.vkCreateFence(self.device, vk.VkFenceCreateInfo(), None)

    def record(self, recorder: Recorder) -> Any:
        """A command buffer that can be submitted again and again, until it is discarded."""
        info = vk.VkCommandBufferAllocateInfo(commandPool=self._pool, commandBufferCount=1)
        commands = vk.vkAllocateCommandBuffers(self.device, info)[0]
        vk.vkBeginCommandBuffer(commands, vk.VkCommandBufferBeginInfo())
        recorder(commands)
        vk.vkEndCommandBuffer(commands)
        return commands

    def discard(self, commands: Any) -> None:
        vk.vkFreeCommandBuffers(self.device, self._pool, 1, [commands])

    def submit(self, command_buffers: Sequence[Any]) -> None:
        """Each as a submission of its own, back to back. Waits for the last."""
        for index, commands in enumerate(command_buffers, 1):
            info = vk.VkSubmitInfo(commandBufferCount=1, pCommandBuffers=[commands])
            vk.vkQueueSubmit(self._queue, 1, info, self._fence if index == len(command_buffers) else None)
        vk.vkWaitForFences(self.device, 1, [self._fence], vk.VK_TRUE, _FOREVER_NS)
        vk.vkResetFences(self.device, 1, [self._fence])

    def execute(self, *recorders: Recorder) -> None:
        """Once, after all earlier work. Waits."""
        commands = self.record(lambda commands: [each(commands) for each in (barrier, *recorders)])
        self.submit([commands])
        self.discard(commands)

    def close(self) -> None:
        vk.vkDestroyFence(self.device, self._fence, None)
        vk.vkDestroyCommandPool(self.device, self._pool, None)
        vk.vkDestroyDevice(self.device, None)


def _create_device(physical: PhysicalDevice) -> Any:
    features = physical.features()
    core = vk.VkPhysicalDeviceFeatures(**dict.fromkeys(features.pop("Features"), True))
    chain: list[Any] = [None]
    for name, held in features.items():
        chain.append(getattr(vk, f"VkPhysicalDevice{name}")(pNext=chain[-1], **dict.fromkeys(held, True)))
    # A device that offers the portability subset must be told that we know.
    extensions = ["VK_KHR_portability_subset"] if "VK_KHR_portability_subset" in physical.extensions else []
    extensions += [COOPERATIVE_MATRIX] if "CooperativeMatrixFeaturesKHR" in features else []
    queue = vk.VkDeviceQueueCreateInfo(
        queueFamilyIndex=physical.timed_family, queueCount=1, pQueuePriorities=[1.0]
    )
    info = vk.VkDeviceCreateInfo(
        pNext=chain[-1], pQueueCreateInfos=[queue], ppEnabledExtensionNames=extensions, pEnabledFeatures=core
    )
    return vk.vkCreateDevice(physical.handle, info, None)
