"""Seeded matrices that are the same bytes on any machine and NumPy version.

NumPy promises a stable stream for PCG64 and SeedSequence, but not for the distributions built on
them, and `log` and `cos` differ between libraries in their last bit. So all values derive from the
raw stream by operations that IEEE 754 defines exactly.
"""

import math

import numpy as np

from matmark.dtypes import as_bits
from matmark.problems.case import Case, Operand, Values

_CHUNK_ELEMENTS = 1 << 16


def generate_inputs(case: Case) -> dict[str, np.ndarray]:
    return {name: generate_input(case, name) for name in case.problem.inputs}


def generate_input(case: Case, name: str) -> np.ndarray:
    assert case.values is not None
    return generate_matrix(case.problem.operands[name], case.values, case.seeds[name])


def generate_matrix(operand: Operand, values: Values, seed: int) -> np.ndarray:
    """Row-major whatever the operand's layout. A, B and C draw on independent streams of one seed."""
    stream = np.random.PCG64(np.random.SeedSequence(seed, spawn_key=("abc".index(operand.name),)))
    flat = np.empty(operand.rows * operand.columns, operand.element)
    for start in range(0, flat.size, _CHUNK_ELEMENTS):
        chunk = flat[start : start + _CHUNK_ELEMENTS]
        if values.kind == "full":
            as_bits(chunk)[:] = stream.random_raw(chunk.size) >> np.uint64(64 - 8 * chunk.itemsize)
        else:
            drawn = _draw(stream, values, chunk.size)
            # Casts to 16 bits round once in some libraries and twice in others, so say which.
            chunk[:] = drawn.astype(np.float32) if chunk.itemsize == 2 else drawn
    return flat.reshape(operand.rows, operand.columns)


def _draw(stream: np.random.PCG64, values: Values, count: int) -> np.ndarray:
    if values.kind == "integers":
        # The remainder's bias is under 2^-32 for any range of a 32-bit type.
        span = np.uint64(int(values.high) - int(values.low) + 1)
        return (stream.random_raw(count) % span).astype(np.int64) + int(values.low)
    if values.kind == "uniform":
        return values.low + (values.high - values.low) * _unit_interval(stream, count)
    radius, turn = _unit_interval(stream, 2 * count).reshape(count, 2).T
    return np.sqrt(np.abs(2 * _log(1 - radius))) * _cos(math.pi * turn)  # Box and Muller's method


def _unit_interval(stream: np.random.PCG64, count: int) -> np.ndarray:
    return (stream.random_raw(count) >> np.uint64(11)).astype(np.float64) * 2.0**-53


def _log(x: np.ndarray) -> np.ndarray:
    mantissa, exponent = np.frexp(x)
    ratio = (mantissa - 1) / (mantissa + 1)
    atanh = ratio * _polynomial(ratio * ratio, [1 / (2 * term + 1) for term in range(17)])
    return 2 * atanh + exponent * 0.6931471805599453


def _cos(angle: np.ndarray) -> np.ndarray:
    return _polynomial(angle * angle, [(-1) ** term / math.factorial(2 * term) for term in range(15)])


def _polynomial(x: np.ndarray, coefficients: list[float]) -> np.ndarray:
    total = np.zeros_like(x)
    for coefficient in reversed(coefficients):
        total = total * x + coefficient
    return total
