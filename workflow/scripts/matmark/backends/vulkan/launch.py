"""Launches as recorded command buffers, between two timestamps."""

import math
import time
from collections.abc import Sequence
from functools import partial
from typing import Any

import vulkan as vk

from matmark.backends.base import Launch
from matmark.backends.vulkan.instance import device_errors
from matmark.backends.vulkan.pipeline import Dispatch
from matmark.backends.vulkan.queue import Queue, Recorder, barrier
from matmark.backends.vulkan.slicing import Slice, Watchdog
from matmark.catalog.expressions import ceil_div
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


class ShaderLaunch(Launch):
    """Under a watchdog, the first launch feels its way in growing slices, and plans all later ones."""

    def __init__(
        self, queue: Queue, passes: Sequence[Pass], dispatches: Sequence[Dispatch], watchdog: Watchdog | None
    ) -> None:
        self._queue, self._passes, self._dispatches, self._watchdog = queue, passes, dispatches, watchdog
        self._groups = [math.prod(each.grid) for each in passes]
        whole = [Slice(index, range(count)) for index, count in enumerate(self._groups)]
        self._planned = None if watchdog else self._launch_of([whole])

    @device_errors()
    def run(self) -> None:
        if self._planned:
            self._planned.run()
        else:
            self._explore()

    @device_errors()
    def time(self) -> float:
        return self._planned.time() if self._planned else self._explore()

    def close(self) -> None:
        if self._planned:
            self._planned.close()
        for dispatch in self._dispatches:
            dispatch.close()

    def _explore(self) -> float:
        assert self._watchdog is not None
        least = [ceil_div(self._watchdog.least_invocations, math.prod(each.block)) for each in self._passes]
        times_s = [0.0] * len(self._passes)
        for index, (count, size) in enumerate(zip(self._groups, least, strict=True)):
            start = 0
            while start < count:
                piece = self._launch_of([[Slice(index, range(start, min(start + size, count)))]])
                took_s = piece.time()
                piece.close()
                times_s[index] += took_s
                start, size = start + size, self._watchdog.next_size(size, took_s)
        self._planned = self._launch_of(self._watchdog.submissions(self._groups, least, times_s))
        return sum(times_s)

    def _launch_of(self, submissions: Sequence[Sequence[Slice]]) -> TimedLaunch:
        return TimedLaunch(self._queue, [partial(self._record, slices) for slices in submissions])

    def _record(self, slices: Sequence[Slice], commands: Any) -> None:
        for each in slices:
            if each.pass_index or each.groups.start:  # the first has its barrier before the timestamp
                barrier(commands)
            self._dispatches[each.pass_index].record(commands, each.groups)
