"""Seeded matrices that are the same bytes on any machine and NumPy version.

NumPy promises a stable stream for PCG64 and SeedSequence, but not for the distributions built on
them, and `log` and `cos` differ between libraries in their last bit. So all values derive from the
raw stream by operations that IEEE 754 defines exactly.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import ml_dtypes
import numpy as np

from matmark.dtypes import as_bits, dtype_name
from matmark.ops.awkward_values import PATTERNS
from matmark.ops.blocks import in_parallel, spans
from matmark.problems.case import Case, Operand, Values, default_values
from matmark.rounding import ceil_div

_CHUNK_ELEMENTS = 1 << 16
_SHARE_CHUNKS = 64  # worth handing to a thread
_LOG_2 = 0.6931471805599453


class _Stream:
    """An operand's raw words, from any place on. A, B and C draw on independent streams of one seed."""

    def __init__(self, operand: Operand, seed: int, place: int = 0) -> None:
        self._source = np.random.PCG64(np.random.SeedSequence(seed, spawn_key=("abc".index(operand.name),)))
        self._source.advance(place)
        self.place = place

    def draw(self, count: int) -> np.ndarray:
        self.place += count
        return self._source.random_raw(count)


def generate_inputs(case: Case, threads: int = 0) -> dict[str, np.ndarray]:
    return {name: generate_input(case, name, threads) for name in case.problem.inputs}


def generate_input(case: Case, name: str, threads: int = 0) -> np.ndarray:
    assert case.values is not None
    return generate_matrix(case.problem.operands[name], case.values, case.seeds[name], threads)


def generate_matrix(operand: Operand, values: Values, seed: int, threads: int = 0) -> np.ndarray:
    """Row-major whatever the operand's layout."""
    if values.kind in _BY_ROWS:
        return _BY_ROWS[values.kind](operand, values.low, seed)
    flat, first = np.empty(operand.elements, operand.element), _Stream(operand, seed)
    _fill(flat[:_CHUNK_ELEMENTS], first, values)  # every whole chunk draws as many words as this one
    chunks = range(1, ceil_div(flat.size, _CHUNK_ELEMENTS))

    def fill(share: slice) -> None:
        stream = _Stream(operand, seed, chunks[share][0] * first.place)
        for chunk in chunks[share]:
            _fill(flat[chunk * _CHUNK_ELEMENTS :][:_CHUNK_ELEMENTS], stream, values)

    in_parallel(fill, spans(len(chunks), _SHARE_CHUNKS), threads)
    matrix = flat.reshape(operand.shape)
    if values.kind in PATTERNS:
        is_a = operand.name == "a"
        PATTERNS[values.kind].impose(matrix if is_a else matrix.mT, is_a, int(values.low))
    return matrix


def _softmax_rows(operand: Operand, spread: float, seed: int) -> np.ndarray:
    wide = generate_matrix(replace(operand, element=np.dtype(np.float64)), Values("lognormal", spread), seed)

    def normalised(rows: slice) -> np.ndarray:
        weights = np.abs(wide.reshape(-1, operand.columns)[rows])
        return weights / weights.cumsum(axis=1)[:, -1:]  # the order of a plain sum is NumPy's to change

    return _from_rows(operand, normalised)


def _gaussian_kernel(operand: Operand, width: float, seed: int) -> np.ndarray:
    stream = _Stream(operand, seed)
    of_rows, of_columns = (
        _unit_interval(stream, 2 * count).reshape(2, count)
        for count in (operand.batch * operand.rows, operand.columns)
    )

    def closeness(rows: slice) -> np.ndarray:
        across, down = of_rows[:, rows, None] - of_columns[:, None, :]
        return _exp((across * across + down * down) / (-2 * width * width))

    return _from_rows(operand, closeness)


_BY_ROWS = {"softmax": _softmax_rows, "gaussian_kernel": _gaussian_kernel}


def _from_rows(operand: Operand, compute: Callable[[slice], np.ndarray]) -> np.ndarray:
    matrix = np.empty((operand.batch * operand.rows, operand.columns), operand.element)
    chunks = spans(len(matrix), max(1, _CHUNK_ELEMENTS // operand.columns))

    def fill(share: slice) -> None:
        for rows in chunks[share]:
            _store(matrix[rows], compute(rows))

    in_parallel(fill, spans(len(chunks), _SHARE_CHUNKS))
    return matrix.reshape(operand.shape)


def _fill(chunk: np.ndarray, stream: _Stream, values: Values) -> None:
    if values.kind == "sparse":
        _fill(chunk, stream, default_values(dtype_name(chunk.dtype)))
        chunk[_unit_interval(stream, chunk.size) >= values.low] = 0
    elif values.kind == "full" and chunk.itemsize == 1:  # such operands are huge, so no bit is wasted
        as_bits(chunk)[:] = stream.draw(ceil_div(chunk.size, 8)).astype("<u8").view(np.uint8)[: chunk.size]
    elif values.kind in ("full", "extremes"):
        as_bits(chunk)[:] = stream.draw(chunk.size) >> np.uint64(64 - 8 * chunk.itemsize)
    else:
        drawn = _draw(stream, values, chunk.size)
        if values.kind == "lognormal":
            drawn = drawn.clip(-(largest := float(ml_dtypes.finfo(chunk.dtype).max)), largest)
        _store(chunk, drawn)


def _store(chunk: np.ndarray, drawn: np.ndarray) -> None:
    # Casts to 16 bits or fewer round once in some libraries and twice in others, so say which.
    chunk[:] = drawn.astype(np.float32) if chunk.itemsize <= 2 else drawn


def _draw(stream: _Stream, values: Values, count: int) -> np.ndarray:
    if values.kind in PATTERNS:
        halves = _unit_interval(stream, count) - 0.5
        return halves + np.copysign(0.5, halves)
    if values.kind in ("integers", "units"):
        # The remainder favours low values by span / 2^64, which shows only in the widest ranges.
        span, raw = int(values.high) - int(values.low) + 1, stream.draw(count)
        offsets = raw % np.uint64(span) if span < 2**64 else raw
        return (offsets + np.uint64(int(values.low) % 2**64)).view(np.int64)
    if values.kind == "lognormal":
        signs = np.sign(_unit_interval(stream, count) - 0.5 + 2.0**-54)
        return signs * _exp(values.low * _draw(stream, Values("normal"), count))
    if values.kind == "uniform":
        return values.low + (values.high - values.low) * _unit_interval(stream, count)
    radius, turn = _unit_interval(stream, 2 * count).reshape(count, 2).T
    return np.sqrt(np.abs(2 * _log(1 - radius))) * _cos(math.pi * turn)  # Box and Muller's method


def _unit_interval(stream: _Stream, count: int) -> np.ndarray:
    return (stream.draw(count) >> np.uint64(11)).astype(np.float64) * 2.0**-53


def _log(x: np.ndarray) -> np.ndarray:
    mantissa, exponent = np.frexp(x)
    ratio = (mantissa - 1) / (mantissa + 1)
    atanh = ratio * _polynomial(ratio * ratio, [1 / (2 * term + 1) for term in range(17)])
    return 2 * atanh + exponent * _LOG_2


def _exp(x: np.ndarray) -> np.ndarray:
    exponent = np.rint(x / _LOG_2).clip(-1100, 1000)
    rest = (x - exponent * _LOG_2).clip(-1, 1)
    return np.ldexp(
        _polynomial(rest, [1 / math.factorial(term) for term in range(18)]), exponent.astype(np.int32)
    )


def _cos(angle: np.ndarray) -> np.ndarray:
    return _polynomial(angle * angle, [(-1) ** term / math.factorial(2 * term) for term in range(15)])


def _polynomial(x: np.ndarray, coefficients: list[float]) -> np.ndarray:
    total = np.zeros_like(x)
    for coefficient in reversed(coefficients):
        total = total * x + coefficient
    return total
