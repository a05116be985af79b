"""The warnings of throttling and of other load."""

import os
import subprocess
import sys
import time
from pathlib import Path
from unittest.mock import Mock

import pytest

from matmark.measure.conditions import Monitor, gpu_warnings
from support import device_of, nvidia_monitor


@pytest.mark.parametrize(("own", "warned"), [(3, False), (2, True)])
def test_own_workers_are_no_company(own, warned):
    monitor, nvml = Monitor(device_of("cpu"), 1, own), Mock(NVMLError=LookupError)
    nvml.nvmlDeviceGetClockInfo.return_value = nvml.nvmlDeviceGetMaxClockInfo.return_value = 1980
    nvml.nvmlDeviceGetCurrentClocksThrottleReasons.return_value = 0
    nvml.nvmlDeviceGetComputeRunningProcesses.return_value = [Mock(pid=pid) for pid in range(3)]
    monitor._gpu = nvml, None
    monitor.observe()
    assert ("1 other process(es) used the GPU" in monitor.warnings()) == warned


def test_gpu_that_does_not_tell_its_top_clock_is_still_watched():
    monitor = nvidia_monitor(0x4)(device_of("cpu"), 1)
    monitor._gpu[0].nvmlDeviceGetMaxClockInfo.side_effect = LookupError
    monitor.observe()
    assert "the GPU throttled (power cap) to as low as 1980 MHz" in monitor.warnings()


def test_throttling_moving_clocks_and_company_are_named():
    assert gpu_warnings([1980, 1980], 0x1, 0, 1980) == gpu_warnings([1980, 1965], 0x4, 0, 1980) == []
    assert gpu_warnings([1980, 1410], 0x4 | 0x20, 0, 1980) == [
        "the GPU throttled (power cap, heat) to as low as 1410 MHz"
    ]
    assert gpu_warnings([345, 1980], 0, 2, 1980) == [
        "the GPU's clock moved between 345 and 1980 MHz",
        "2 other process(es) used the GPU",
    ]


@pytest.mark.parametrize(("waited_s", "is_warned"), [(0.0001, False), (0.15, True)])
def test_brief_sitting_is_warned_of_if_a_thread_waited_for_its_core(monkeypatch, waited_s, is_warned):
    readings = iter([{"main": 5.0, "helper": 1.0}, {"main": 5.0, "helper": 1.0 + waited_s}])
    monkeypatch.setattr("matmark.measure.conditions._waits_for_a_core_s", lambda: next(readings))
    monkeypatch.setattr("matmark.measure.conditions._others_processor_time_s", lambda: 0.0)
    monitor = Monitor(device_of("cpu"), 2)
    time.sleep(0.002)
    assert monitor.warnings() == ["one of its threads waited for a core 100% of the time"] * is_warned


@pytest.mark.skipif(not Path("/proc/self/schedstat").exists(), reason="the system does not count waits")
def test_other_load_is_seen_within_a_few_milliseconds(monkeypatch):
    monkeypatch.setattr("matmark.measure.conditions._others_processor_time_s", lambda: 0.0)
    device, allowed = device_of("cpu"), os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    rival = [sys.executable, "-c", "print(flush=True)\nwhile True: pass"]
    rivals = [subprocess.Popen(rival, stdout=subprocess.PIPE) for _ in range(2)]
    try:
        for each in rivals:
            each.stdout.readline()
        found = []
        for _ in range(5):
            monitor, end = Monitor(device, 1), time.perf_counter() + 0.02
            while time.perf_counter() < end:
                pass
            found += monitor.warnings()
    finally:
        os.sched_setaffinity(0, allowed)
        for each in rivals:
            each.kill()
            each.communicate()
    assert sum("waited for a core" in each for each in found) >= 3
