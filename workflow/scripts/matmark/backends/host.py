"""Facts about the processor, for the CPU back end and for software drivers."""

import os
import platform
import subprocess
from contextlib import suppress
from pathlib import Path

_ASSUMED_CACHE_BYTES = 32 << 20


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def cpuinfo(*keys: str) -> str:
    """The value of the first of these keys that /proc/cpuinfo has, or nothing."""
    with suppress(OSError), Path("/proc/cpuinfo").open() as lines:
        for line in lines:
            key, _, value = line.partition(":")
            if key.strip() in keys:
                return value.strip()
    return ""


def processor_name() -> str:
    if platform.system() == "Darwin":
        command = ["/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"]
        return subprocess.run(command, capture_output=True, text=True).stdout.strip() or platform.machine()
    return cpuinfo("model name") or f"{platform.machine()} {cpuinfo('CPU part')}".strip()


def cache_bytes_by_level() -> dict[int, int]:
    """Of the first core. Empty where the system does not say."""
    sizes = {}
    for cache in Path("/sys/devices/system/cpu/cpu0/cache").glob("index*"):
        with suppress(OSError, ValueError):
            level, size = ((cache / name).read_text().strip() for name in ("level", "size"))
            sizes[int(level)] = int(size.removesuffix("K")) << 10
    return sizes


def last_level_cache_bytes() -> int:
    return max(cache_bytes_by_level().values(), default=_ASSUMED_CACHE_BYTES)
