"""From a kernel's source to machine code, by NVRTC. It needs no GPU."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from matmark.backends.build_cache import cached_build
from matmark.backends.cuda.binding import load_library
from matmark.catalog.sources import inline_includes
from matmark.errors import BuildError, Unavailable, Unsupported

_HEADER_OF_DTYPE = {"DTYPE_FLOAT16": "cuda_fp16.h", "DTYPE_BFLOAT16": "cuda_bf16.h"}


@dataclass(frozen=True)
class Binary:
    cubin: bytes
    symbol: str  # the entry's name in the cubin, mangled unless it is extern "C"
    log: str  # warnings, and the assembler's count of registers and spills


def nvrtc_version() -> str:
    return "{}.{}".format(*_nvrtc().getVersion())


def obstacle_to_compiling(capability: int) -> str:
    """Empty if there is none."""
    if capability in (supported := _nvrtc().getSupportedArchs()):
        return ""
    is_old = capability < min(supported)
    way_out = "Run `make env CUDA=12`, or install the extra cuda12" if is_old else "Install a newer NVRTC"
    return f"NVRTC {nvrtc_version()} cannot compile for compute capability {capability / 10}. {way_out}"


def compile_kernel(source: Path, entry: str, defines: Mapping[str, int | str], capability: int) -> Binary:
    if obstacle := obstacle_to_compiling(capability):
        raise Unsupported(obstacle)
    # Macros come after the toolkit's headers, whose templates have parameters named T.
    lines = [f"#include <{header}>" for macro, header in _HEADER_OF_DTYPE.items() if macro in defines]
    lines += [f"#define {name} {value}" for name, value in sorted(defines.items())]
    text = "\n".join([*lines, inline_includes(source)])
    # Hopper's own instructions need the target that runs on nothing else.
    target = "sm_90a" if capability == 90 else f"sm_{capability}"
    options = [f"--gpu-architecture={target}", "--std=c++17", "--ptxas-options=--verbose"]
    if _nvrtc().getVersion() >= (12, 9):
        options.append("--no-cache")  # a hit in NVRTC's own cache comes without the assembler's report

    def build(path: Path) -> None:
        path.write_bytes(msgspec.msgpack.encode(_compile(text, source, entry, options)))

    cached = cached_build(".cuda", (text, entry, options, nvrtc_version()), build)
    return msgspec.msgpack.decode(cached.read_bytes(), type=Binary)


def _compile(text: str, source: Path, entry: str, options: list[str]) -> Binary:
    nvrtc = _nvrtc()
    program = nvrtc.createProgram(text, str(source), [], [])
    try:
        nvrtc.addNameExpression(program, entry)
        nvrtc.compileProgram(program, [*options, *_include_options()])
        return Binary(nvrtc.getCUBIN(program), nvrtc.getLoweredName(program, entry), _log(program))
    except nvrtc.NVRTCError as error:
        log = _log(program) or str(error)
        if log.startswith("__nv_name_map"):
            log = f"{source}: it has no __global__ function named '{entry}'\n{log}"
        raise BuildError(log if str(source.parent) in log else f"{source}: {log}") from None
    finally:
        nvrtc.destroyProgram(program)


def _log(program: int) -> str:
    return str(_nvrtc().getProgramLog(program)).strip("\0\n ")


@cache
def _nvrtc() -> Any:
    if load_library("nvrtc") is None:
        raise Unavailable("NVRTC is not installed. Run `make env`, or install matmark with its cuda13 extra")
    from cupy_backends.cuda.libs import nvrtc

    return nvrtc


@cache
def _include_options() -> list[str]:
    from cuda import pathfinder

    headers = pathfinder.find_nvidia_header_directory("cudart")
    return [f"--include-path={folder}" for folder in (headers, f"{headers}/cccl")] if headers else []
