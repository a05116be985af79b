"""The user's matrices."""

from pathlib import Path

import numpy as np

from matmark.errors import InputError
from matmark.problems.dtypes import DTYPES


def read_matrix(path: Path, dtype: str) -> np.ndarray:
    """The matrix in a file, in the given dtype. Raises InputError if it is not one."""
    try:
        matrix = np.load(path, mmap_mode="r", allow_pickle=False)
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"{path}: cannot be read as .npy: {error}") from None
    if matrix.ndim != 2 or matrix.size == 0:
        raise InputError(f"{path}: its shape is {matrix.shape}. A matrix has rows and columns")
    element = DTYPES[dtype].element
    if matrix.dtype.newbyteorder("=") != element:
        raise InputError(f"{path}: it holds {matrix.dtype}, not {dtype}. Convert it, or change dtype")
    return matrix.astype(element, copy=False)
