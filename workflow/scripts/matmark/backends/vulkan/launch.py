"""Launches as recorded command buffers, between two timestamps."""

import time
from collections.abc import Sequence
from functools import partial
from typing import Any

import vulkan as vk

from matmark.backends.base import Launch
from matmark.backends.slicing import Slice, SlicedLaunch, Watchdog
from matmark.backends.vulkan.instance import device_errors
from matmark.backends.vulkan.pipeline import Dispatch
from matmark.backends.vulkan.queue import Queue, Recorder, barrier
from matmark.catalog.launch import Pass


def elapsed_s(start: int, end: int, valid_bits: int, tick_s: float, wall_s: float) -> float:
    """The counter may have as few as 36 bits. The host's clock tells how often it has gone all round."""
    lap_s = 2**valid_bits * tick_s
    within_lap_s = (end - start) % 2**valid_bits * tick_s
    return float(within_lap_s + max(0, round((wall_s - within_lap_s) / lap_s)) * lap_s)


class TimedLaunch(Launch):
    """One submission for each recorder, with a timestamp before the first and after the last."""

    def __init__(self, queue: Queue, recorders: Sequence[Recorder]) -> None:
        self._queue = queue
        info = vk.VkQueryPoolCreateInfo(queryType=vk.VK_QUERY_TYPE_TIMESTAMP, queryCount=2)
        self._timestamps = vk.vkCreateQueryPool(queue.device, info, None)
        self._command_buffers = [
            queue.record(partial(self._record, recorder, index == 1, index == len(recorders)))
            for index, recorder in enumerate(recorders, 1)
        ]

    @device_errors()
    def run(self) -> None:
        self._queue.submit(self._command_buffers)

    @device_errors()
    def time(self) -> float:
        start_s = time.perf_counter()
        self._queue.submit(self._command_buffers)
        wall_s = time.perf_counter() - start_s
        ticks, flags = vk.ffi.new("uint64_t[2]"), vk.VK_QUERY_RESULT_64_BIT | vk.VK_QUERY_RESULT_WAIT_BIT
        vk.vkGetQueryPoolResults(self._queue.device, self._timestamps, 0, 2, 16, ticks, 8, flags)
        physical = self._queue.physical
        valid_bits = physical.queue_families[physical.timed_family].timestampValidBits
        return elapsed_s(ticks[0], ticks[1], valid_bits, physical.limits.timestampPeriod * 1e-9, wall_s)

    def close(self) -> None:
        for commands in self._command_buffers:
            self._queue.discard(commands)
        vk.vkDestroyQueryPool(self._queue.device, self._timestamps, None)

    def _record(self, recorder: Recorder, is_first: bool, is_last: bool, commands: Any) -> None:
        if is_first:
            vk.vkCmdResetQueryPool(commands, self._timestamps, 0, 2)
            barrier(commands)
            vk.vkCmdWriteTimestamp(commands, vk.VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, self._timestamps, 0)
        recorder(commands)
        if is_last:
            vk.vkCmdWriteTimestamp(commands, vk.VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, self._timestamps, 1)


class ShaderLaunch(SlicedLaunch):
    def __init__(
        self, queue: Queue, passes: Sequence[Pass], dispatches: Sequence[Dispatch], watchdog: Watchdog | None
    ) -> None:
        self._queue, self._dispatches = queue, dispatches
        super().__init__(passes, watchdog, self._recorded)

    def close(self) -> None:
        super().close()
        for dispatch in self._dispatches:
            dispatch.close()

    @device_errors()
    def _recorded(self, submissions: Sequence[Sequence[Slice]]) -> TimedLaunch:
        return TimedLaunch(self._queue, [partial(self._record, slices) for slices in submissions])

    def _record(self, slices: Sequence[Slice], commands: Any) -> None:
        for each in slices:
            if each.pass_index or each.groups.start:  # the first has its barrier before the timestamp
                barrier(commands)
            self._dispatches[each.pass_index].record(commands, each.groups)
