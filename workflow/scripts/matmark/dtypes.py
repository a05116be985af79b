"""The element types."""

from dataclasses import dataclass

import ml_dtypes
import numpy as np


@dataclass(frozen=True)
class DType:
    element: np.dtype  # of A and B
    product: np.dtype  # of C, alpha and beta
    stored: np.dtype  # in .npy files, which have no bfloat16
    accuracy: str  # the class that a product is held to unless its variant declares a lower one
    feature: str = ""  # what a device needs for it
    lower_classes: tuple[str, ...] = ()  # that a variant may declare

    @property
    def is_integer(self) -> bool:
        return self.element.kind in "iu"


_F16, _F32, _F64 = np.dtype("float16"), np.dtype("float32"), np.dtype("float64")
_U32, _I32 = np.dtype("uint32"), np.dtype("int32")

DTYPES = {
    "uint32": DType(_U32, _U32, _U32, "exact"),
    "int32": DType(_I32, _I32, _I32, "exact"),
    "float16": DType(_F16, _F32, _F16, "fp32", "float16", ("half",)),
    "bfloat16": DType(np.dtype(ml_dtypes.bfloat16), _F32, _F32, "fp32", "bfloat16", ("half",)),
    "float32": DType(_F32, _F32, _F32, "fp32", "", ("tf32",)),
    "float64": DType(_F64, _F64, _F64, "fp64", "float64"),
}


def as_bits(matrix: np.ndarray) -> np.ndarray:
    """The same memory as unsigned integers, which compare bit for bit."""
    return matrix.view(f"u{matrix.itemsize}")
