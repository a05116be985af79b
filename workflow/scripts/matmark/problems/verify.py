"""Judging an output against its reference, element by element."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from matmark.dtypes import as_bits
from matmark.ops.blocks import spans
from matmark.ops.limits import LEAST_LIMIT, Tolerance
from matmark.ops.narrow_results import before_rounding
from matmark.problems.case import Case, Problem
from matmark.problems.reference import Reference

_MAP_SIDE = 64
_CHUNK_ELEMENTS = 1 << 18
_MANY_THREADS = 8


@dataclass(frozen=True)
class ErrorMap:
    """Where an output is wrong: the share of bad elements in each cell of a coarse grid over it."""

    rows: int
    columns: int
    shares: list[list[float]]


@dataclass(frozen=True)
class Verdict:
    error: float
    mismatch: str = ""  # empty if the output is right
    error_map: ErrorMap | None = None


def tolerance_for(case: Case, declared: str | None, is_exact: bool, keeps_subnormals: bool) -> Tolerance:
    return case.problem.operation.tolerance(case.problem, case.values, declared, is_exact, keeps_subnormals)


def verify(
    problem: Problem, actual: np.ndarray, reference: Reference, tolerance: Tolerance, threads: int = 1
) -> Verdict:
    columns = actual.shape[-1]  # a batch is judged as one tall matrix
    scale = None if reference.scale is None else reference.scale.reshape(-1, columns)
    if scale is not None and tolerance.by_norm:
        scale = np.broadcast_to(max(scale.max(), reference.largest_term), scale.shape)
    actual, reference = actual.reshape(-1, columns), Reference(reference.expected.reshape(-1, columns), scale)
    rows = len(actual)
    bad = np.zeros((rows, columns), bool)  # its pages are touched only where something is wrong

    def judge(span: slice) -> tuple[float, bool]:
        """The largest error, and whether all is right."""
        expected = reference.expected[span]
        if reference.scale is None:
            differs = as_bits(actual[span]) != as_bits(expected)
            if is_wrong := differs.any():
                bad[span] = differs
            return 0.0, not is_wrong
        errors = _errors(problem, actual[span], expected, reference.scale[span], tolerance)
        error = float(errors.max())
        if error > limit:
            bad[span] = errors > limit
        return error, error <= limit

    # Over a very long sum, the limit for correlated errors grows to the size of the result itself.
    limit = tolerance.limit if actual[0, 0] != 0 or actual.any() else min(tolerance.limit, LEAST_LIMIT)
    # Many threads on small chunks would wait for each other at Python's lock.
    growth = 1 if threads < _MANY_THREADS else 8 if reference.scale is None else 2
    step = max(1, _CHUNK_ELEMENTS * growth // columns)
    with ThreadPoolExecutor(threads) as pool:
        largest, are_right = zip(*(pool.map if rows > step else map)(judge, spans(rows, step)), strict=True)
    error = max(largest)
    if all(are_right):
        return Verdict(error)
    mismatch = _describe(problem, actual, reference, bad)
    if limit:
        mismatch += f" (error {error:.3g}, {tolerance.accuracy} limit {limit:.3g})"
    return Verdict(error, mismatch, _error_map(bad))


def _errors(
    problem: Problem, actual: np.ndarray, expected: np.ndarray, scale: np.ndarray, tolerance: Tolerance
) -> np.ndarray:
    """|C − R| / (u·scale); infinite, never NaN, where a non-finite value is out of place."""
    info = np.finfo(problem.dtype_wide if problem.narrow_c else actual.dtype)
    with np.errstate(all="ignore"):
        written, actual = actual, before_rounding(actual, expected) if problem.narrow_c else actual
        errors = np.abs(actual - expected)
        errors -= tolerance.absolute
        np.maximum(errors, 0, out=errors)
        np.divide(errors, scale, out=errors, where=errors != 0)
        errors *= 2 / float(info.eps)
        if np.isfinite(errors.max()) and (not problem.narrow_c or np.isfinite(written).all()):
            return errors
        may_be_nan = ~np.isfinite(expected) if tolerance.nan_for_inf else np.isnan(expected)
        alike = (actual == expected) | (np.isnan(actual) & may_be_nan)
        # A partial sum may overflow before alpha has scaled it down.
        overflows = scale > min(float(info.max), tolerance.largest) * min(1.0, abs(problem.alpha))
        excused = alike | (overflows & ~np.isfinite(written))
        return np.where(excused, 0, np.where(np.isnan(errors), np.inf, errors))


def _describe(problem: Problem, actual: np.ndarray, reference: Reference, bad: np.ndarray) -> str:
    row, column = divmod(int(bad.argmax()), bad.shape[1])
    expected, got = (_show(matrix[row, column]) for matrix in (reference.expected, actual))
    place = ", ".join(str(each) for each in np.unravel_index(bad.argmax(), problem.output.shape))
    return (
        f"{problem.output.name.upper()}[{place}] ({problem.shape_text}): expected {expected}, "
        f"got {got}; {np.count_nonzero(bad):,} of {bad.size:,} elements differ"
    )


def _show(value: np.generic) -> str:
    return f"nan (bits {int(as_bits(np.array(value))):#x})" if value != value else str(value)


def _error_map(bad: np.ndarray) -> ErrorMap:
    counts: np.ndarray = bad
    sizes = []
    for axis, size in enumerate(bad.shape):
        edges = np.linspace(0, size, min(size, _MAP_SIDE) + 1).astype(int)
        cells = np.split(counts, edges[1:-1], axis=axis)
        counts = np.stack([cell.sum(axis=axis) for cell in cells], axis=axis)
        sizes.append(np.diff(edges))
    return ErrorMap(bad.shape[0], bad.shape[1], (counts / np.outer(*sizes)).tolist())
