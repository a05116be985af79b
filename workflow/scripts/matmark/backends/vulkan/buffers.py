"""Buffers in the device's memory, and the staging buffer through which the host reaches them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import vulkan as vk

from matmark.backends.base import Region
from matmark.backends.cpu.eviction import evict
from matmark.backends.shares import copy_in_shares
from matmark.backends.vulkan.queue import Queue, barrier_for_host
from matmark.errors import DeviceError

DEVICE_LOCAL = vk.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT
HOST_VISIBLE = vk.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT
HOST_COHERENT = vk.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
HOST_CACHED = vk.VK_MEMORY_PROPERTY_HOST_CACHED_BIT
STAGING_BYTES = 16 << 20
_ADDRESS_USAGE, _ADDRESS_ALLOCATION = 0x20000, 0x2  # flags that the binding has no names for
_USAGE = (
    vk.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT
    | vk.VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT
    | vk.VK_BUFFER_USAGE_TRANSFER_SRC_BIT
    | vk.VK_BUFFER_USAGE_TRANSFER_DST_BIT
)


@dataclass(frozen=True)
class Allocation:
    buffer: Any
    memory: Any
    properties: int


def choose_memory_type(types: Sequence[int], allowed_bits: int, wishes: Sequence[int]) -> int:
    """The first type that grants the first possible wish: drivers list the plainer and faster first."""
    for wish in wishes:
        for index, properties in enumerate(types):
            if allowed_bits >> index & 1 and properties & wish == wish:
                return index
    raise DeviceError("the device has no type of memory that suits a buffer")


def allocate(queue: Queue, size_bytes: int, wishes: Sequence[int] = (DEVICE_LOCAL,)) -> Allocation:
    offered = queue.physical.memory
    types = [offered.memoryTypes[index].propertyFlags for index in range(offered.memoryTypeCount)]
    usage = _USAGE | queue.has_addresses * _ADDRESS_USAGE
    buffer = vk.vkCreateBuffer(queue.device, vk.VkBufferCreateInfo(size=size_bytes, usage=usage), None)
    needs = vk.vkGetBufferMemoryRequirements(queue.device, buffer)
    index = choose_memory_type(types, needs.memoryTypeBits, wishes)
    flags = vk.VkMemoryAllocateFlagsInfo(flags=queue.has_addresses * _ADDRESS_ALLOCATION)
    info = vk.VkMemoryAllocateInfo(pNext=flags, allocationSize=needs.size, memoryTypeIndex=index)
    memory = vk.vkAllocateMemory(queue.device, info, None)
    vk.vkBindBufferMemory(queue.device, buffer, memory, 0)
    return Allocation(buffer, memory, types[index])


def address_of(queue: Queue, region: Region) -> int:
    """As shaders see it. Zero on a device without bufferDeviceAddress."""
    if not queue.has_addresses:
        return 0
    name = "vkGetBufferDeviceAddress"
    function = vk.ffi.cast(f"PFN_{name}", vk.lib.vkGetDeviceProcAddr(queue.device, name.encode()))
    info = vk.VkBufferDeviceAddressInfo(buffer=region.memory.buffer)
    return int(function(queue.device, vk.ffi.addressof(info))) + region.offset_bytes


def free(queue: Queue, allocation: Allocation) -> None:
    vk.vkDestroyBuffer(queue.device, allocation.buffer, None)
    vk.vkFreeMemory(queue.device, allocation.memory, None)


def evict_mapped(queue: Queue, region: Region) -> bool:
    """For a driver that runs on the processor, whose memory is the host's."""
    if not region.memory.properties & HOST_VISIBLE:
        return False
    mapped = vk.vkMapMemory(queue.device, region.memory.memory, region.offset_bytes, region.size_bytes, 0)
    is_evicted = evict(np.frombuffer(mapped, np.uint8))
    vk.vkUnmapMemory(queue.device, region.memory.memory)
    return is_evicted


def record_copy(source: Region, target: Region, commands: Any) -> None:
    span = vk.VkBufferCopy(source.offset_bytes, target.offset_bytes, source.size_bytes)
    vk.vkCmdCopyBuffer(commands, source.memory.buffer, target.memory.buffer, 1, [span])


class Staging:
    def __init__(self, queue: Queue, threads: int) -> None:
        self._queue, self._threads = queue, threads
        # The host reads uncached memory many times more slowly.
        self._allocation = allocate(queue, STAGING_BYTES, (HOST_VISIBLE | HOST_CACHED, HOST_VISIBLE))
        self.is_coherent = bool(self._allocation.properties & HOST_COHERENT)
        mapped = vk.vkMapMemory(queue.device, self._allocation.memory, 0, STAGING_BYTES, 0)
        self._host = np.frombuffer(mapped, np.uint8)
        # A power of two from the start, and so a multiple of any nonCoherentAtomSize.
        self._range = vk.VkMappedMemoryRange(memory=self._allocation.memory, size=STAGING_BYTES)

    def upload(self, region: Region, host: np.ndarray) -> None:
        for piece, staged, on_device in self._pieces(region, host):
            copy_in_shares(piece, self._host[: piece.size], self._threads)
            if not self.is_coherent:
                vk.vkFlushMappedMemoryRanges(self._queue.device, 1, [self._range])
            self._queue.execute(partial(record_copy, staged, on_device))

    def download(self, region: Region, host: np.ndarray) -> None:
        for piece, staged, on_device in self._pieces(region, host):
            self._queue.execute(partial(record_copy, on_device, staged), barrier_for_host)
            if not self.is_coherent:
                vk.vkInvalidateMappedMemoryRanges(self._queue.device, 1, [self._range])
            copy_in_shares(self._host[: piece.size], piece, self._threads)

    def close(self) -> None:
        del self._host
        free(self._queue, self._allocation)

    def _pieces(self, region: Region, host: np.ndarray) -> Iterator[tuple[np.ndarray, Region, Region]]:
        for start in range(0, region.size_bytes, STAGING_BYTES):
            piece = host.view(np.uint8)[start : start + STAGING_BYTES]
            on_device = Region(region.memory, region.offset_bytes + start, piece.size)
            yield piece, Region(self._allocation, 0, piece.size), on_device
