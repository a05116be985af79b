"""A session on a Vulkan device. Every call waits for its own work, so the queue is idle in between."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import vulkan as vk

from matmark.backends.base import Launch, Region, Session, binder_of
from matmark.backends.slicing import watchdog_for
from matmark.backends.vulkan import buffers
from matmark.backends.vulkan.compiler import shader_code, shader_text
from matmark.backends.vulkan.instance import PhysicalDevice, device_errors
from matmark.backends.vulkan.launch import ShaderLaunch, TimedLaunch
from matmark.backends.vulkan.peers import PEERS
from matmark.backends.vulkan.pipeline import Dispatch, Pipeline, check_interface
from matmark.backends.vulkan.queue import Queue
from matmark.catalog.device import Device
from matmark.catalog.launch import Pass
from matmark.problems.case import Problem


class VulkanSession(Session):
    @device_errors()
    def __init__(self, device: Device, physical: PhysicalDevice, threads: int = 1) -> None:
        self._device, self._queue = device, Queue(physical)
        self._pipelines: dict[tuple[str, str], Pipeline] = {}
        self.staging = buffers.Staging(self._queue, 1 if device.is_software else threads)
        self.watchdog = watchdog_for(device.kind)
        self.resolution_s = physical.limits.timestampPeriod * 1e-9

    @device_errors()
    def allocate(self, size_bytes: int, managed: bool = False) -> Any:
        return buffers.allocate(self._queue, size_bytes)

    def free(self, memory: Any) -> None:
        buffers.free(self._queue, memory)

    @device_errors()
    def upload(self, region: Region, host: np.ndarray) -> None:
        self.staging.upload(region, host)

    @device_errors()
    def download(self, region: Region, host: np.ndarray) -> None:
        self.staging.download(region, host)

    @device_errors()
    def fill(self, region: Region, word: int) -> None:
        span = (region.memory.buffer, region.offset_bytes, region.size_bytes)
        self._queue.execute(lambda commands: vk.vkCmdFillBuffer(commands, *span, word))

    @device_errors()
    def copy(self, source: Region, target: Region) -> None:
        self._queue.execute(partial(buffers.record_copy, source, target))

    @device_errors()
    def evict(self, regions: Sequence[Region]) -> bool:
        return self._device.kind == "cpu" and all(buffers.evict_mapped(self._queue, each) for each in regions)

    def finish(self) -> None:
        pass

    @device_errors()
    def bind(self, passes: Sequence[Pass], regions: Mapping[str, Region]) -> Launch:
        pipelines = [self.build(each) for each in passes]
        dispatches = [
            Dispatch(self._queue, pipeline, each, regions)
            for pipeline, each in zip(pipelines, passes, strict=True)
        ]
        return ShaderLaunch(self._queue, passes, dispatches, self.watchdog)

    @device_errors()
    def bind_library(self, name: str, problem: Problem, regions: Mapping[str, Region]) -> Launch:
        return TimedLaunch(self._queue, [binder_of(PEERS, name, problem)(problem, regions)])

    def close(self) -> None:
        for pipeline in self._pipelines.values():
            pipeline.close()
        self.staging.close()
        self._queue.close()

    @device_errors()
    def build(self, each: Pass) -> Pipeline:
        rest = (len(each.buffers), each.build.flags, each.specialization, each.block)
        key = (shader_text(each, self._device), repr(rest))
        if key not in self._pipelines:
            self._pipelines[key] = Pipeline(self._queue, shader_code(each, self._device), each, self._device)
        check_interface(self._pipelines[key].interface, each, self._device)  # its scalars may differ
        return self._pipelines[key]
