"""Untimed work on all devices at once."""

from collections.abc import Callable, Sequence
from multiprocessing.pool import ThreadPool
from typing import TypeVar

from matmark.catalog.device import Device

Result = TypeVar("Result")


def on_each_device(
    work: Callable[[Device], dict[str, Result]], devices: Sequence[Device]
) -> dict[str, Result]:
    """All their results in one. Unlike an executor's threads, these are not waited for after Ctrl-C."""
    with ThreadPool(max(1, len(devices))) as pool:
        return {key: result for found in pool.imap_unordered(work, devices) for key, result in found.items()}
