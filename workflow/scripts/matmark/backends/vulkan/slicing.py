"""Vulkan cuts its launches as OpenCL does."""

from matmark.backends.slicing import Slice, Triple, Watchdog, boxes

__all__ = ["Slice", "Triple", "Watchdog", "boxes"]
