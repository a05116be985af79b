"""The element types."""

from dataclasses import dataclass

import ml_dtypes
import numpy as np

from matmark.errors import InputError

_PAIR_SIGN = "×"


@dataclass(frozen=True)
class DType:
    element: np.dtype  # of A and B
    product: np.dtype  # of C, alpha and beta: 32 or 64 bits
    stored: np.dtype  # in .npy files, which have no bfloat16
    accuracy: str  # the class that a product is held to unless its variant declares a lower one
    feature: str = ""  # what a device needs for it
    lower_classes: tuple[str, ...] = ()  # that a variant may declare

    @property
    def is_integer(self) -> bool:
        return self.element.kind in "iu"

    @property
    def sum(self) -> np.dtype:
        """What a product is summed in. Integers are unsigned, so that they wrap."""
        return np.dtype(f"u{self.product.itemsize}") if self.is_integer else self.product

    @property
    def takes_modulus(self) -> bool:
        return self.element.kind == "u" and self.element == self.product


def _integer(name: str, feature: str = "") -> DType:
    element = np.dtype(name)
    return DType(element, np.dtype(f"{element.kind}{max(4, element.itemsize)}"), element, "exact", feature)


_F16, _F32, _F64 = np.dtype("float16"), np.dtype("float32"), np.dtype("float64")

DTYPES = {
    "uint8": _integer("uint8", "int8"),
    "int8": _integer("int8", "int8"),
    "uint32": _integer("uint32"),
    "int32": _integer("int32"),
    "uint64": _integer("uint64", "int64"),
    "int64": _integer("int64", "int64"),
    "float16": DType(_F16, _F32, _F16, "fp32", "float16", ("half", "fp16")),
    "bfloat16": DType(np.dtype(ml_dtypes.bfloat16), _F32, _F32, "fp32", "bfloat16", ("half",)),
    "float32": DType(_F32, _F32, _F32, "fp32", "", ("tf32", "strassen")),
    "float64": DType(_F64, _F64, _F64, "fp64", "float64", ("strassen",)),
}


def pair_name(a: str, b: str = "") -> str:
    """One name for the dtypes of A and B, as uint8×uint32. Raises InputError if they make no product."""
    if b in ("", a):
        return a
    first, second = DTYPES[a], DTYPES[b]
    if not (first.is_integer and second.is_integer) or first.element.itemsize == second.element.itemsize:
        raise InputError(f"{a} and {b} make no pair, as integers of two widths do. Give A and B one dtype")
    return f"{a}{_PAIR_SIGN}{b}"


def split_pair(name: str) -> tuple[str, str]:
    """A's dtype, and B's where that is another."""
    a, _, b = name.partition(_PAIR_SIGN)
    return a, b


def rate_unit(unit: str, dtype: str) -> str:
    """An op's unit as people write it. A stored run may have a dtype that this version lacks."""
    if unit != "op/s":
        return unit
    return "FLOP/s" if dtype in DTYPES and not DTYPES[dtype].is_integer else "OP/s"


def as_bits(matrix: np.ndarray) -> np.ndarray:
    """The same memory as unsigned integers, which compare bit for bit."""
    return matrix.view(f"u{matrix.itemsize}")
