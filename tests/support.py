"""Short ways for tests to get at devices, variants and cases."""

import itertools
import re
from functools import cache
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

from matmark.catalog.descriptors import load_catalog
from matmark.dtypes import DTYPES
from matmark.measure.conditions import Monitor
from matmark.measure.discovery import best_device, discover
from matmark.problems.case import Case, Problem, default_values
from matmark.problems.storage import save_matrix

# For parametrize. The environment brings a driver for all but CUDA.
EVERY_BACKEND = ["cpu", "opencl", "vulkan", pytest.param("cuda", marks=pytest.mark.gpu)]


def blocks(page):
    """The listings of a page of the manual: the file to save each as, if any, its language and its text."""
    text = (Path(__file__).parents[1] / "docs" / page).read_text()
    return re.findall(r"(?:Save as `([^`]+)`:\n\n)?```(\w+)\n(.*?)```", text, re.DOTALL)


@cache
def _discovered(backend):
    return discover([backend])


def device_of(backend):
    """The best device of a back end. Skips the test, saying why, if there is none."""
    found = _discovered(backend)
    if not found.devices:
        pytest.skip(f"no {backend} device: {found.unavailable[backend]}")
    return best_device(found.devices)


@cache
def builtin_variants():
    return load_catalog()


def builtin(backend, op, name):
    return next(
        each for each in builtin_variants() if (each.backend, each.op, each.name) == (backend, op, name)
    )


def make_case(op, dtype, m, n, k=0, *, values=None, seed=1, **options):
    """`options` are Problem's other fields. `dtype` may name a narrow C too, as `float16 to float16`."""
    dtype, _, narrow_c = dtype.partition(" to ")
    options |= {"narrow_c": narrow_c} if narrow_c else {}
    problem = Problem(op, dtype, m, n, k, **options)
    return Case(problem, values or default_values(dtype), dict.fromkeys(problem.inputs, seed))


def case_of_matrices(folder, op, dtype, matrices, **options):
    """A case on the given inputs, held to the limits for a user's matrices. Give Trial `inputs=folder`."""
    for name, matrix in matrices.items():
        save_matrix(
            folder / f"{name}.npy",
            np.ascontiguousarray(matrix, DTYPES[dtype].stored if name != "c" else None),
        )
    a = matrices["a"]
    shape = (a.shape[0], matrices["b"].shape[1], a.shape[1]) if op == "gemm" else a.shape
    return Case(Problem(op, dtype, *shape, **options))


def nvidia_monitor(first_throttle_bits):
    def monitor(device, threads):
        found, answers = Monitor(device, threads), itertools.chain([first_throttle_bits], itertools.repeat(0))
        nvml = Mock(NVMLError=LookupError, nvmlDeviceGetCurrentClocksThrottleReasons=lambda _: next(answers))
        nvml.nvmlDeviceGetClockInfo.return_value = nvml.nvmlDeviceGetMaxClockInfo.return_value = 1980
        nvml.nvmlDeviceGetComputeRunningProcesses.return_value = []
        found._gpu = nvml, None
        return found

    return monitor
