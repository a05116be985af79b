"""Operands and references for the tests of the functions on arrays."""

import os
import subprocess
import sys

import numpy as np


def bits(dtype, *shape, seed=0):
    """Integers of every bit pattern. Floats are small whole numbers, whose sums are exact."""
    dtype, random = np.dtype(dtype), np.random.default_rng([seed, *shape])
    if dtype.kind in "iu":
        return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    return np.asarray(
        random.random(shape) < 0.2 if dtype.kind == "b" else random.integers(-8, 9, shape), dtype
    )


def exact_product(a, b):
    return a.astype(object) @ b.astype(object)


def python(*arguments, **variables):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)} | variables
    done = subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, env=environment, timeout=120
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
