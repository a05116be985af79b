"""The harness's own passes over large buffers in the host's memory, shared among threads."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import numpy as np

_LEAST_SHARE_BYTES = 2 << 20  # far longer than a thread takes to wake
# On the CPU, a pass of one thread over this much outlasts the time for which a kernel's threads spin after a launch.
_OUTLASTS_SPINNING_BYTES = 128 << 20
_REST_S = 0.01
_pool = cache(ThreadPoolExecutor)
_has_shared = False

Result = TypeVar("Result")


def in_shares(work: Callable[[int, int], Result], count: int, size_bytes: int, threads: int) -> list[Result]:
    """Calls `work` with the start and the end of each share of `count` items."""
    global _has_shared
    shares = max(1, min(threads, size_bytes // _LEAST_SHARE_BYTES))
    if shares > 1 and not _has_shared:
        # Or these threads would push a kernel's own, while they spin, onto each other's cores.
        wait_until_process_rests()
        _has_shared = True
    ends = [count * share // shares for share in range(shares + 1)]
    return list((map if shares == 1 else _pool(threads).map)(work, ends, ends[1:]))


def copy_in_shares(source: np.ndarray, target: np.ndarray, threads: int) -> None:
    in_shares(
        lambda start, end: np.copyto(target[start:end], source[start:end]),
        target.size,
        target.nbytes,
        threads,
    )


def threads_beside_kernels(threads: int, size_bytes: int) -> int:
    """For a pass on the CPU. Sharing lets a kernel's threads fall asleep, which a long pass does anyway."""
    return threads if size_bytes >= _OUTLASTS_SPINNING_BYTES else 1


def rest_after_sharing() -> None:
    """Leaves a kernel's threads asleep, as a pass by one thread would have."""
    global _has_shared
    if _has_shared:
        wait_until_process_rests()
        _has_shared = False


def wait_until_process_rests(limit_s: float = 0.5) -> None:
    """Until none of this process's other threads runs."""
    deadline = time.perf_counter() + limit_s
    while time.perf_counter() < deadline:
        busy_s = time.process_time()
        time.sleep(_REST_S)
        if time.process_time() - busy_s < _REST_S / 4:
            return
