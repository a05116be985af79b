"""A pass as a compute pipeline, and that pipeline bound to memory."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import vulkan as vk

from matmark.backends.base import Region
from matmark.backends.build_cache import cached_build
from matmark.backends.slicing import boxes
from matmark.backends.vulkan import buffers
from matmark.backends.vulkan.compiler import GRID_BINDING
from matmark.backends.vulkan.instance import COOPERATIVE_MATRIX
from matmark.backends.vulkan.queue import Queue
from matmark.backends.vulkan.spirv import Interface, Resource, read_interface
from matmark.catalog.device import Device
from matmark.catalog.launch import Pass
from matmark.errors import BuildError, Unsupported

_PUSH_CONSTANT_BYTES = 128  # every device has this many
_MAY_DISPATCH_FROM_BASE, _REQUIRE_FULL_SUBGROUPS = 0x10, 0x2  # flags that the binding has no names for
_GRID_RESOURCE = Resource(0, GRID_BINDING, is_storage_buffer=False)
_COMPUTE_STAGE, _COMPUTE_POINT = vk.VK_SHADER_STAGE_COMPUTE_BIT, vk.VK_PIPELINE_BIND_POINT_COMPUTE
_STORAGE, _UNIFORM = vk.VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, vk.VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER


def push_constants(each: Pass) -> bytes:
    """The scalars in order, each aligned to its own size, as GLSL lays them out."""
    packed = b""
    for arg in each.args:
        if isinstance(arg, np.generic):
            packed += bytes(-len(packed) % arg.itemsize) + arg.tobytes()
    return packed


def _scalars_binding(interface: Interface) -> int | None:
    """Of the uniform block that takes the scalars which the push constants leave."""
    return min(interface.uniform_bytes.keys() - {GRID_BINDING}, default=None)


def _matrix_bindings(interface: Interface, each: Pass) -> list[int]:
    free = [binding for binding in range(len(each.buffers) + 1) if binding != _scalars_binding(interface)]
    return free[: len(each.buffers)]


def check_interface(interface: Interface, each: Pass, device: Device) -> None:
    if missing := sorted(interface.features - device.features):
        raise Unsupported(f"the device lacks {', '.join(missing)}")
    if interface.shared_bytes > device.shared_bytes:
        raise Unsupported(
            f"it needs {interface.shared_bytes:,} bytes of shared memory; "
            f"the device has {device.shared_bytes:,}"
        )
    if interface.local_size != each.block:
        raise BuildError(
            f"{each.source}: its local size is {interface.local_size}, but its block is {each.block}. "
            "Make block agree, or write: "
            "layout(local_size_x = BLOCK_X, local_size_y = BLOCK_Y, local_size_z = BLOCK_Z) in;"
        )
    bindings, uniform = _matrix_bindings(interface, each), _scalars_binding(interface)
    offered = [_GRID_RESOURCE, *(Resource(0, binding, True) for binding in bindings)]
    offered += [] if uniform is None else [Resource(0, uniform, False)]
    if strays := [resource for resource in interface.resources if resource not in offered]:
        raise BuildError(
            f"{each.source}: nothing fits set {strays[0].descriptor_set}, binding {strays[0].binding}. "
            f"The matrices in args are storage buffers in set 0, at bindings {bindings[0]} to {bindings[-1]}"
        )
    given_bytes = len(push_constants(each))
    if max(interface.push_constant_bytes, given_bytes) > _PUSH_CONSTANT_BYTES:
        raise BuildError(f"{each.source}: its push constants take more than {_PUSH_CONSTANT_BYTES} bytes")
    if interface.push_constant_bytes > given_bytes:
        raise BuildError(
            f"{each.source}: its push constants take {interface.push_constant_bytes} bytes, "
            f"but the scalars in args give {given_bytes}"
        )
    left_bytes = given_bytes - interface.push_constant_bytes
    if uniform is not None and interface.uniform_bytes[uniform] > left_bytes:
        raise BuildError(
            f"{each.source}: its uniform block at binding {uniform} takes {interface.uniform_bytes[uniform]} "
            f"bytes, but the scalars in args give it {left_bytes}. The matrices must be storage buffers"
        )


class Pipeline:
    def __init__(self, queue: Queue, code: bytes, each: Pass, device: Device) -> None:
        self._device, self.interface = queue.device, read_interface(code)
        check_interface(self.interface, each, device)
        self.matrix_bindings = _matrix_bindings(self.interface, each)
        self.descriptor_types = dict.fromkeys(self.matrix_bindings, _STORAGE)
        self.descriptor_types |= dict.fromkeys([GRID_BINDING, *self.interface.uniform_bytes], _UNIFORM)
        bindings = [
            vk.VkDescriptorSetLayoutBinding(binding, kind, 1, _COMPUTE_STAGE)
            for binding, kind in self.descriptor_types.items()
        ]
        set_info = vk.VkDescriptorSetLayoutCreateInfo(pBindings=bindings)
        self.set_layout = vk.vkCreateDescriptorSetLayout(self._device, set_info, None)
        constants = vk.VkPushConstantRange(_COMPUTE_STAGE, 0, _PUSH_CONSTANT_BYTES)
        info = vk.VkPipelineLayoutCreateInfo(pSetLayouts=[self.set_layout], pPushConstantRanges=[constants])
        self.layout = vk.vkCreatePipelineLayout(self._device, info, None)
        try:
            self.handle = self._by_way_of_cache(code, device)
        except (vk.VkErrorDeviceLost, vk.VkErrorOutOfDeviceMemory, vk.VkErrorOutOfHostMemory):
            raise
        except vk.VkError as error:
            raise BuildError(f"{each.source}: the driver refuses it with {type(error).__name__}") from None

    def close(self) -> None:
        vk.vkDestroyPipeline(self._device, self.handle, None)
        vk.vkDestroyPipelineLayout(self._device, self.layout, None)
        vk.vkDestroyDescriptorSetLayout(self._device, self.set_layout, None)

    def _by_way_of_cache(self, code: bytes, device: Device) -> Any:
        """A GPU's driver can take seconds over a shader, and need not keep what it has made of it."""
        fresh = None

        def compile_to(path: Path) -> None:
            nonlocal fresh
            with _pipeline_cache(self._device, b"") as cache:
                fresh = self._create(code, cache)
                path.write_bytes(_content_of(self._device, cache))

        path = cached_build(".vkcache", (code, self.matrix_bindings, device.identity), compile_to)
        if fresh is not None:
            return fresh
        # A driver ignores a cache that is not its own.
        with _pipeline_cache(self._device, path.read_bytes()) as cache:
            return self._create(code, cache)

    def _create(self, code: bytes, cache: Any) -> Any:
        module_info = vk.VkShaderModuleCreateInfo(codeSize=len(code), pCode=code)
        module = vk.vkCreateShaderModule(self._device, module_info, None)
        # A cooperative matrix is spread over a whole subgroup, of the size that the device reports.
        is_cooperative = COOPERATIVE_MATRIX in self.interface.features
        flags = _REQUIRE_FULL_SUBGROUPS if is_cooperative else 0
        stage = vk.VkPipelineShaderStageCreateInfo(
            flags=flags, stage=_COMPUTE_STAGE, module=module, pName="main"
        )
        info = vk.VkComputePipelineCreateInfo(flags=_MAY_DISPATCH_FROM_BASE, stage=stage, layout=self.layout)
        try:
            return vk.vkCreateComputePipelines(self._device, cache, 1, [info], None)[0]
        finally:
            vk.vkDestroyShaderModule(self._device, module, None)


@contextmanager
def _pipeline_cache(device: Any, content: bytes) -> Iterator[Any]:
    data = vk.ffi.from_buffer(content)
    info = vk.VkPipelineCacheCreateInfo(initialDataSize=len(content), pInitialData=data)
    cache = vk.vkCreatePipelineCache(device, info, None)
    try:
        yield cache
    finally:
        vk.vkDestroyPipelineCache(device, cache, None)


def _content_of(device: Any, cache: Any) -> bytes:
    size = vk.ffi.new("size_t*")
    vk.lib.vkGetPipelineCacheData(device, cache, size, vk.ffi.NULL)
    content = vk.ffi.new("char[]", size[0])
    vk.lib.vkGetPipelineCacheData(device, cache, size, content)
    return bytes(vk.ffi.buffer(content, size[0]))


class Dispatch:
    def __init__(self, queue: Queue, pipeline: Pipeline, each: Pass, regions: Mapping[str, Region]) -> None:
        self._queue, self._pipeline, self._grid = queue, pipeline, each.grid
        self._constants = push_constants(each).ljust(_PUSH_CONSTANT_BYTES, b"\0")
        words = np.zeros((1 + GRID_BINDING, 4), np.uint32)  # a uniform block gives each element 16 bytes
        words[0, :3] = each.grid
        for binding, buffer in enumerate(each.buffers[:GRID_BINDING]):
            words.view(np.uint64)[1 + binding, 0] = buffers.address_of(queue, regions[buffer.name])
        self._uniforms = {GRID_BINDING: self._uniform_of(words.tobytes())}
        if (binding_of_scalars := _scalars_binding(pipeline.interface)) is not None:
            left = self._constants[pipeline.interface.push_constant_bytes :]
            self._uniforms[binding_of_scalars] = self._uniform_of(left.ljust(_PUSH_CONSTANT_BYTES, b"\0"))

        sizes = [vk.VkDescriptorPoolSize(kind, 1) for kind in pipeline.descriptor_types.values()]
        pool_info = vk.VkDescriptorPoolCreateInfo(maxSets=1, pPoolSizes=sizes)
        self._pool = vk.vkCreateDescriptorPool(queue.device, pool_info, None)
        set_info = vk.VkDescriptorSetAllocateInfo(
            descriptorPool=self._pool, pSetLayouts=[pipeline.set_layout]
        )
        self._set = vk.vkAllocateDescriptorSets(queue.device, set_info)[0]
        for binding, buffer in zip(pipeline.matrix_bindings, each.buffers, strict=True):
            self._attach(binding, regions[buffer.name])
        for binding, region in self._uniforms.items():
            self._attach(binding, region)

    def record(self, commands: Any, groups: range) -> None:
        """Dispatches the groups of these numbers, counted along x first."""
        layout, constants = self._pipeline.layout, vk.ffi.from_buffer(self._constants)
        vk.vkCmdBindPipeline(commands, _COMPUTE_POINT, self._pipeline.handle)
        vk.vkCmdBindDescriptorSets(commands, _COMPUTE_POINT, layout, 0, 1, [self._set], 0, None)
        vk.vkCmdPushConstants(commands, layout, _COMPUTE_STAGE, 0, _PUSH_CONSTANT_BYTES, constants)
        for corner, counts in boxes(self._grid, groups):
            vk.vkCmdDispatchBase(commands, *corner, *counts)

    def close(self) -> None:
        vk.vkDestroyDescriptorPool(self._queue.device, self._pool, None)
        for region in self._uniforms.values():
            buffers.free(self._queue, region.memory)

    def _uniform_of(self, content: bytes) -> Region:
        memory = buffers.allocate(self._queue, len(content))
        update = (memory.buffer, 0, len(content), vk.ffi.from_buffer(content))
        self._queue.execute(lambda commands: vk.vkCmdUpdateBuffer(commands, *update))
        return Region(memory, 0, len(content))

    def _attach(self, binding: int, region: Region) -> None:
        # To the allocation's end, so that a stray write lands in the guard zone.
        span = vk.VkDescriptorBufferInfo(region.memory.buffer, region.offset_bytes, 2**64 - 1)
        write = vk.VkWriteDescriptorSet(
            dstSet=self._set,
            dstBinding=binding,
            descriptorCount=1,
            descriptorType=self._pipeline.descriptor_types[binding],
            pBufferInfo=[span],
        )
        vk.vkUpdateDescriptorSets(self._queue.device, 1, [write], 0, None)
