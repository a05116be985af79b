"""Vulkan has no library of products or transposes, only the driver's copy."""

from functools import partial

from matmark.backends.vulkan.buffers import record_copy

# Each takes the problem and the operands' regions, and returns what records its commands.
PEERS = {("copy", "copy"): lambda problem, regions: partial(record_copy, regions["a"], regions["b"])}
