"""Converting the user's numbers to a dtype. Floats are rounded; nothing wraps, overflows or loses a fraction."""

import ml_dtypes
import numpy as np

from matmark.dtypes import DTYPES
from matmark.errors import InputError


def fit_matrix(matrix: np.ndarray, dtype: str) -> np.ndarray:
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"it holds {matrix.dtype}, and not real numbers")
    if matrix.dtype.newbyteorder("=") != DTYPES[dtype].element and (unfit := misfits(matrix, dtype)).any():
        position = np.unravel_index(unfit.argmax(), unfit.shape)
        axes = ("matrix", "row", "column")[-matrix.ndim :]
        place = ", ".join(f"{axis} {at + 1}" for axis, at in zip(axes, position, strict=True))
        raise InputError(f"{place}: {misfit_text(matrix[position], dtype)}")
    return cast(matrix, dtype)


@np.errstate(all="ignore")
def misfits(values: np.ndarray, dtype: str) -> np.ndarray:
    if not DTYPES[dtype].is_integer:
        converted = cast(values, dtype)
        return np.asarray(
            np.isfinite(values) & ~np.isfinite(converted) | np.isinf(values) & ~np.isinf(converted)
        )
    limits = np.iinfo(DTYPES[dtype].element)
    if values.dtype.kind != "f":
        values = values.astype(np.uint8) if values.dtype.kind == "b" else values
        return np.asarray((values < limits.min) | (values > limits.max))
    # The largest 64-bit integer is no float, but the power of two after it is.
    in_range = (values >= np.float64(limits.min)) & (values < np.float64(limits.max + 1))
    return np.asarray(~in_range | (values != np.trunc(values)))


@np.errstate(all="ignore")
def cast(values: np.ndarray, dtype: str) -> np.ndarray:
    return values.astype(DTYPES[dtype].element, copy=False)


def misfit_text(value: object, dtype: str) -> str:
    element = DTYPES[dtype].element
    if DTYPES[dtype].is_integer:
        holds = f"whole numbers from {np.iinfo(element).min} to {np.iinfo(element).max}"
    else:
        holds = f"numbers up to ±{float(ml_dtypes.finfo(element).max):.5g}"
    return f"{value!s} does not fit {dtype}, which holds {holds}"
