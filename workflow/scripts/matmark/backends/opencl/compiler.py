"""From a pass to a built program, by way of the cache."""

import math
import re
import warnings
from pathlib import Path
from typing import Any

import pyopencl as cl

from matmark.backends.build_cache import cached_build
from matmark.backends.host import cpuinfo
from matmark.backends.slicing import Watchdog
from matmark.catalog.launch import Pass
from matmark.catalog.sources import origin_of_line, read_source
from matmark.errors import BuildError

_EXTENSION_OF_DTYPE = {"DTYPE_FLOAT16": "cl_khr_fp16", "DTYPE_FLOAT64": "cl_khr_fp64"}
_WHOLE_GRID = Path(__file__).with_name("whole_grid.h")
_ASKS_FOR_GRID_SIZE = re.compile(r"\bget_(num_groups|global_size|global_linear_id)\b")


def program_text(each: Pass, watchdog: Watchdog | None = None) -> str:
    """Under a watchdog, the kernel can be launched in slices."""
    body = each.build.joined(each.source)
    extensions = [name for macro, name in _EXTENSION_OF_DTYPE.items() if macro in each.defines]
    lines = [f"#pragma OPENCL EXTENSION {name} : enable" for name in extensions]
    if watchdog:
        lines += [
            f"#define MATMARK_BLOCK_{axis} {size}" for axis, size in zip("XYZ", each.block, strict=True)
        ]
        # These make a program for each grid, so they go only where they are needed.
        if _ASKS_FOR_GRID_SIZE.search(body) and math.prod(each.grid) > watchdog.least_groups(each):
            lines += [
                f"#define MATMARK_GRID_{axis} {size}" for axis, size in zip("XYZ", each.grid, strict=True)
            ]
        lines.append(read_source(_WHOLE_GRID))
    lines += [f"#define {name} {value}" for name, value in each.defines.items()]
    return "\n".join([*lines, body])


def build_program(context: Any, text: str, flags: tuple[str, ...] = ()) -> Any:
    device = context.devices[0]
    # A driver for the CPU builds for the instructions of the machine that it is on.
    instructions = cpuinfo("flags", "Features") if device.type & cl.device_type.CPU else ""
    target = (device.platform.version, device.name, device.version, device.driver_version, instructions)
    fresh = None

    def compile_to(path: Path) -> None:
        nonlocal fresh
        fresh = _build(cl.Program(context, text), device, text, flags)
        path.write_bytes(fresh.binaries[0])

    path = cached_build(".clbin", (text, target, *flags), compile_to)
    try:
        return fresh or _build(cl.Program(context, [device], [path.read_bytes()]), device, text, flags)
    except (cl.Error, BuildError):  # a driver may refuse its own binaries
        return _build(cl.Program(context, text), device, text, flags)


def _build(program: Any, device: Any, text: str, flags: tuple[str, ...]) -> Any:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", cl.CompilerWarning)  # some drivers log every success
            return program.build(list(flags))
    except cl.Error as error:
        log = program.get_build_info(device, cl.program_build_info.LOG)
        # NVIDIA's compiler counts the lines of the whole text.
        log = re.sub(r"<kernel>:(\d+)", lambda at: origin_of_line(text, int(at[1])) or at[0], log)
        raise BuildError(log.strip() or str(error)) from None
