"""Whether a case fits, decided by arithmetic before anything is allocated."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

from matmark.catalog.device import Device
from matmark.catalog.recipe import Recipe
from matmark.errors import Unsupported
from matmark.measure.workspace import GUARD_BYTES
from matmark.ops.symmetry import Change
from matmark.problems.case import Problem
from matmark.units import format_bytes

_PROCESS_BYTES = 500_000_000  # Python, its libraries and a driver
_LARGEST_FLUSH_BYTES = 256 << 20


def flush_bytes(device: Device) -> int:
    """Twice the last-level cache, since caches do not evict strictly in order."""
    return min(2 * device.cache_bytes, _LARGEST_FLUSH_BYTES, device.max_buffer_bytes) // 4 * 4


def host_bytes(problem: Problem) -> int:
    """The most that any job on this problem takes of the host's memory."""
    operands = sum(operand.size_bytes for operand in problem.operands.values())
    result = problem.output.size_bytes if len(problem.operands) == 1 else 0  # in place
    return 4 * (operands + result) + _PROCESS_BYTES


def check_capacity(recipe: Recipe, device: Device) -> None:
    problem = recipe.problem
    sizes = {name.upper(): operand.size_bytes for name, operand in problem.operands.items()}
    sizes |= {buffer.name: buffer.size_bytes for buffer in recipe.scratch}
    largest = max(sizes, key=sizes.__getitem__)
    if sizes[largest] + 2 * GUARD_BYTES > device.max_buffer_bytes:
        raise Unsupported(
            f"{largest} takes {sizes[largest] + 2 * GUARD_BYTES:,} bytes with its guard zones; "
            f"the device's largest buffer has {device.max_buffer_bytes:,}"
        )
    # Beside the buffers: one on the move, the output's two bounds and first contents, and inputs that rotate.
    rotates = problem.operation.symmetry(problem).change == Change.ROTATE
    spares = sizes[largest] + problem.output.size_bytes * (2 + (problem.output.name in problem.inputs))
    spares += rotates * sum(problem.operands[name].size_bytes for name in problem.inputs)
    _check("of the device's memory", sum(sizes.values()) + spares + flush_bytes(device), device.memory_bytes)
    _check("of the host's memory", host_bytes(problem), host_memory_bytes())


def check_disk(problem: Problem, stored_bytes: int, free_bytes: int, temporary_bytes: int) -> None:
    """Up to three outputs pass through the temporary folder, which is often on the same disk as the results."""
    outputs_bytes = 3 * problem.output.size_bytes
    _check("of disk for its inputs, reference and outputs", stored_bytes + outputs_bytes, free_bytes)
    _check("in the temporary folder (TMPDIR) for its outputs", outputs_bytes, temporary_bytes)


@cache
def host_memory_bytes() -> int:
    total = int(psutil.virtual_memory().total)
    # A container's limit binds every job. A scheduler's limit is this job's alone.
    if "SLURM_JOB_ID" not in os.environ:
        with suppress(OSError, ValueError):
            return min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return total


def _check(what: str, needed_bytes: int, available_bytes: int) -> None:
    if needed_bytes > available_bytes:
        raise Unsupported(
            f"the case needs {format_bytes(needed_bytes)} {what}; there is {format_bytes(available_bytes)}"
        )
