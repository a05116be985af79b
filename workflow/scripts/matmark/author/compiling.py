"""Compiling CUDA kernels for a GPU that need not be here, and saying what they take of it."""

import re
from collections.abc import Iterator, Sequence

from matmark.author.task import Options, cases_for
from matmark.backends.cuda.compiler import compile_pass, obstacle_to_compiling
from matmark.backends.cuda.devices import features_of
from matmark.catalog.device import Device
from matmark.catalog.launch import Pass
from matmark.catalog.recipe import make_recipe
from matmark.catalog.variant import Variant
from matmark.documents import suggestion
from matmark.errors import BuildError, InputError, Unavailable, Unsupported
from matmark.measure.outcome import outcome_of_error
from matmark.text import printable

# The most that a block can have, from NVIDIA's programming guide. Others have 99.
_SHARED_KIB = {70: 96, 75: 64, 80: 163, 87: 163, 90: 227, 100: 227, 103: 227, 110: 227}


def compile_kernels(kernels: Sequence[Variant], options: Options, arch: str) -> Iterator[tuple[bool, str]]:
    """For each kernel and case: whether it compiles, and its resources or its errors."""
    device = _typical_device(arch)
    if others := [each.name for each in kernels if each.backend != "cuda" or each.arrays]:
        raise InputError(f"arch: {others[0]} is no CUDA source. Remove the option")
    known = {name for kernel in kernels for name in kernel.params}
    if unknown := [name for name in options.params if name not in known]:
        raise InputError(f"param: '{unknown[0]}' is not in its params. {suggestion(unknown[0], known)}")
    for problem in (case.problem for case in cases_for(kernels, options)):
        for kernel in kernels:
            chosen = {name: value for name, value in options.params.items() if name in kernel.params}
            try:
                recipe = make_recipe(kernel, problem, device, kernel.params_with(chosen, problem, device))
                own = (each for each in recipe.passes if not each.is_library_call)
                lines = dict.fromkeys(line for each in own for line in _resources(each, device))
            except (Unsupported, BuildError) as error:
                outcome = outcome_of_error(error)
                yield False, printable(f"{kernel.name}: {outcome.status}: {outcome.reason}")
            else:
                title = (
                    f"{kernel.name}: compiles for {arch} at {problem.dtypes} {problem.shape_text}; not run"
                )
                yield True, printable("\n".join([title, *lines]))


def _typical_device(arch: str) -> Device:
    if not (match := re.fullmatch(r"sm_(\d{2,3})a?", arch)):
        raise InputError(f"arch: '{arch}' is not an architecture, such as sm_90")
    capability = int(match[1])
    try:
        obstacle = obstacle_to_compiling(capability)
    except Unavailable as error:
        obstacle = str(error)
    if obstacle:
        raise InputError(f"arch: {obstacle}")
    return Device(
        backend="cuda",
        index=0,
        name=arch,
        kind="discrete",
        api_version="",
        driver_version="",
        memory_bytes=64 << 30,
        max_buffer_bytes=64 << 30,
        cache_bytes=32 << 20,
        compute_units=128,
        max_block=(1024, 1024, 64),
        max_block_threads=1024,
        max_grid=(2**31 - 1, 65_535, 65_535),
        shared_bytes=_SHARED_KIB.get(capability, 99) << 10,
        subgroup_size=32,
        compute_capability=capability,
        features=features_of(capability),
    )


def _resources(launch: Pass, device: Device) -> Iterator[str]:
    """From the assembler's report, which has a section for each kernel in the source."""
    binary = compile_pass(launch, device.compute_capability)
    for section in binary.log.split("Compiling entry function '")[1:]:
        symbol = section.partition("'")[0]
        if launch.is_host_function or symbol == binary.symbol:
            registers, shared, stores, loads = (
                int(found[1]) if (found := re.search(rf"(\d+) {what}", section)) else 0
                for what in ("registers", "bytes smem", "bytes spill stores", "bytes spill loads")
            )
            yield (
                f"  {symbol if launch.is_host_function else launch.entry}: {registers} registers, "
                f"{shared + launch.shared_bytes:,} bytes of shared memory, "
                f"{stores:,} bytes of spill stores and {loads:,} of spill loads"
            )
