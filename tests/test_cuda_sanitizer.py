"""Every CUDA kernel under compute-sanitizer, which runs this file as its program."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from matmark.backends import cuda
from matmark.backends.base import Region
from matmark.backends.cuda.compiler import compile_kernel
from matmark.catalog.recipe import make_recipe
from matmark.errors import Unsupported
from matmark.paths import find_program
from matmark.problems.case import Problem
from support import builtin_variants, device_of

# Odd sides, aligned sides, a split k, and a vector on either side.
GEMMS = [
    (131, 67, 45, "rrr", 2, 3),
    (136, 264, 200, "ccr"),
    (9, 12, 1100, "rcr"),
    (70, 1, 300, "rrr"),
    (1, 72, 300, "rrr"),
]


def recipes(device):
    for variant in builtin_variants():
        if variant.backend != "cuda" or not variant.source:
            continue
        shapes = GEMMS[: None if variant.launcher else 2] if variant.op == "gemm" else [(67, 67), (132, 132)]
        choices = [{}, {"WGMMA": 0}, {"CLUSTER": 2, "BN": 128}] if variant.engine == "matrix" else [{}]
        choices += [preset.params for preset in variant.presets]
        for problem in (Problem(variant.op, variant.dtypes[0], *shape) for shape in shapes):
            for choice in choices:
                try:
                    yield make_recipe(
                        variant, problem, device, variant.default_params(problem, device) | choice
                    )
                except Unsupported:
                    continue


def launch_everything():
    device = cuda.list_devices()[0]
    session = cuda.open_session(device, 1)
    for count, recipe in enumerate(recipes(device), 1):
        # No guard zones: the sanitizer knows where each allocation ends.
        sizes = {each.name: each.size_bytes for each in (*recipe.problem.operands.values(), *recipe.scratch)}
        regions = {name: Region(session.allocate(size), 0, size) for name, size in sizes.items()}
        for region in regions.values():
            # Random bits hold NaN, which sends tensor_split through its repair; 0x3C3C3C3C does not.
            noise = np.random.default_rng(count).integers(0, 256, region.size_bytes, np.uint8)
            session.upload(region, noise if recipe.problem.beta else np.full_like(noise, 0x3C))
        session.bind(recipe.passes, regions).run()
        for region in regions.values():
            session.free(region.memory)
    print(f"launched {count} recipes")


@pytest.mark.gpu
@pytest.mark.parametrize("tool", ["memcheck", "racecheck"])
def test_kernels_are_clean_under_compute_sanitizer(tool):
    device = device_of("cuda")
    if not (sanitizer := find_program("compute-sanitizer")):
        pytest.skip("compute-sanitizer is not installed")
    expected = list(recipes(device))
    with ThreadPoolExecutor() as pool:  # into the cache, which is far quicker out here
        for each in (each for recipe in expected for each in recipe.passes):
            pool.submit(compile_kernel, each.source, each.entry, each.defines, device.compute_capability)

    # The back end counts a kernel's parameters by asking until the driver refuses, which is no fault.
    options = [f"--tool={tool}", "--error-exitcode=1", "--report-api-errors=no"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(
        [sanitizer, *options, sys.executable, __file__], env=environment, capture_output=True, text=True
    )
    if "Device not supported" in done.stdout:
        pytest.skip("compute-sanitizer does not support this device")
    assert done.returncode == 0, done.stdout + done.stderr
    assert f"launched {len(expected)} recipes" in done.stdout
    assert "SUMMARY: 0 " in done.stdout


if __name__ == "__main__":
    launch_everything()
