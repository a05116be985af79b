"""Converting the user's numbers to a dtype. Floats are rounded; nothing wraps, overflows or loses a fraction."""

import ml_dtypes
import numpy as np

from matmark.dtypes import DTYPES
from matmark.errors import InputError


def fit_matrix(matrix: np.ndarray, dtype: str) -> np.ndarray:
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"it holds {matrix.dtype}, and not real numbers")
    converted = cast(matrix, dtype)
    if matrix.dtype.newbyteorder("=") == converted.dtype:
        return converted
    # Mixed types compare in one that holds both, so a value that has wrapped differs.
    misfits = (
        matrix != converted if DTYPES[dtype].is_integer else np.isfinite(matrix) & ~np.isfinite(converted)
    )
    if misfits.any():
        row, column = np.unravel_index(misfits.argmax(), misfits.shape)
        raise InputError(f"row {row + 1}, column {column + 1}: {misfit_text(matrix[row, column], dtype)}")
    return converted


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
