"""What else was going on during a measurement: clocks, throttling and other load."""

import math
import os
import statistics
import time
import uuid
from contextlib import suppress
from functools import cache
from typing import Any

import psutil

from matmark.backends.host import usable_cores
from matmark.catalog.device import Device

# NVML's bits. The others (idle, application clocks, display) are no limit under load.
_THROTTLE_CAUSES = {
    0x04: "power cap",
    0x08: "hardware slowdown",
    0x20: "heat",
    0x40: "heat",
    0x80: "power brake",
}
_TICK_S = 0.01  # the system counts each core's time in steps of this, and their errors add up as a root
STALLED = "one of its threads waited for a core"
_TOO_BRIEF_FOR_TICKS_S = 0.15
_MOST_WAITING = 1 / 3  # of the time; on an idle machine, waking takes a few percent


class Monitor:
    """Watches from its creation on. `observe` belongs between launches, where it disturbs none."""

    def __init__(self, device: Device, threads: int, own_processes: int = 1) -> None:
        self._device, self._threads, self._own_processes = device, threads, own_processes
        self._gpu = _nvml_device(device.uuid)
        self._clocks_mhz: list[int] = []
        self._throttle_bits = 0
        self._has_throttled = False
        self._other_gpu_processes = 0
        self._waited_s = _waits_for_a_core_s() if device.is_host else {}
        self._started = (time.perf_counter(), _others_processor_time_s())

    def observe(self) -> None:
        if self._gpu is None:
            return
        nvml, handle = self._gpu
        try:
            self._clocks_mhz.append(nvml.nvmlDeviceGetClockInfo(handle, nvml.NVML_CLOCK_SM))
            self._throttle_bits |= nvml.nvmlDeviceGetCurrentClocksThrottleReasons(handle)
            # Ids are not comparable across containers, so count them, and take some to be our own.
            processes = {process.pid for process in nvml.nvmlDeviceGetComputeRunningProcesses(handle)}
            self._other_gpu_processes = max(self._other_gpu_processes, len(processes) - self._own_processes)
        except nvml.NVMLError:
            self._gpu = None

    def has_throttled(self) -> bool:
        """Now, or whenever it was asked or observed before. Quick, and no part of the warnings."""
        if self._gpu is not None and not self._has_throttled:
            nvml, handle = self._gpu
            with suppress(nvml.NVMLError):
                bits = self._throttle_bits | nvml.nvmlDeviceGetCurrentClocksThrottleReasons(handle)
                self._has_throttled = any(bits & bit for bit in _THROTTLE_CAUSES)
        return self._has_throttled

    def is_known_calm(self) -> bool:
        """Whether this is a GPU that tells of throttling, and has told of none."""
        return self._gpu is not None and not self.has_throttled()

    def forget_throttling(self) -> None:
        """The driver's word on it lags, so what a warm-up was told may have been of the row before."""
        self._has_throttled = False

    def joules(self) -> float | None:
        """The board's energy counter, where it has one."""
        if self._gpu is not None:
            nvml, handle = self._gpu
            with suppress(nvml.NVMLError):
                return float(nvml.nvmlDeviceGetTotalEnergyConsumption(handle)) / 1000
        return None

    @property
    def clock_mhz(self) -> int | None:
        return statistics.median_low(self._clocks_mhz) if self._clocks_mhz else None

    def warnings(self) -> list[str]:
        found = gpu_warnings(
            self._clocks_mhz, self._throttle_bits, self._other_gpu_processes, self._top_mhz()
        )
        elapsed_s = time.perf_counter() - self._started[0]
        others_s = _others_processor_time_s() - self._started[1]
        spare_cores = usable_cores() - (self._threads if self._device.kind == "cpu" else 1)
        if others_s > (max(spare_cores, 0) + 0.25) * elapsed_s + _TICK_S * 2 * math.sqrt(usable_cores()):
            found.append(f"other programs kept {others_s / elapsed_s:.1f} of {usable_cores()} cores busy")
        elif self._waited_s and elapsed_s < _TOO_BRIEF_FOR_TICKS_S:
            waits_s = (now_s - self._waited_s.get(name, 0) for name, now_s in _waits_for_a_core_s().items())
            if (share := max(waits_s) / elapsed_s) > _MOST_WAITING:
                found.append(f"{STALLED} {min(share, 1):.0%} of the time")
        return found

    def _top_mhz(self) -> float:
        """Infinite where the GPU does not tell, so that any throttling is warned of."""
        if self._gpu is not None:
            nvml, handle = self._gpu
            with suppress(nvml.NVMLError):
                return float(nvml.nvmlDeviceGetMaxClockInfo(handle, nvml.NVML_CLOCK_SM))
        return math.inf


def gpu_warnings(
    clocks_mhz: list[int], throttle_bits: int, other_processes: int, top_mhz: float
) -> list[str]:
    found = []
    causes = dict.fromkeys(cause for bit, cause in _THROTTLE_CAUSES.items() if throttle_bits & bit)
    if causes and min(clocks_mhz) < 0.98 * top_mhz:  # the driver also tells of a cap that has cost nothing
        found.append(f"the GPU throttled ({', '.join(causes)}) to as low as {min(clocks_mhz)} MHz")
    elif clocks_mhz and min(clocks_mhz) < 0.95 * max(clocks_mhz):
        found.append(f"the GPU's clock moved between {min(clocks_mhz)} and {max(clocks_mhz)} MHz")
    if other_processes > 0:
        found.append(f"{other_processes} other process(es) used the GPU")
    return found


@cache
def _nvml_device(device_uuid: str) -> tuple[Any, Any] | None:
    """By UUID, so that it finds an NVIDIA GPU under any API."""
    if not device_uuid:
        return None
    try:
        import pynvml
    except ImportError:
        return None
    try:
        pynvml.nvmlInit()
        return pynvml, pynvml.nvmlDeviceGetHandleByUUID(f"GPU-{uuid.UUID(device_uuid)}")
    except pynvml.NVMLError:
        return None


def _others_processor_time_s() -> float:
    """What other processes have used of the cores that this one may use."""
    cores = psutil.cpu_times(percpu=True)
    allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(len(cores))
    busy = (core for index, core in enumerate(cores) if index in allowed)
    return (
        sum(core.user + core.nice + core.system + getattr(core, "steal", 0) for core in busy)
        - time.process_time()
    )


def _waits_for_a_core_s() -> dict[str, float]:
    """How long each of this process's threads has been ready to run, and not run. Only Linux tells.

    A study calls this thousands of times, and pathlib would take longer than the reading.
    """
    waits_s = {}
    with suppress(OSError):
        for thread in os.listdir("/proc/self/task"):  # noqa: PTH208
            with suppress(OSError), open(f"/proc/self/task/{thread}/schedstat", "rb", buffering=0) as file:  # noqa: PTH123
                waits_s[thread] = int(file.read().split()[1]) / 1e9
    return waits_s
