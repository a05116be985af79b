"""One matrix of a problem, and how it lies in memory."""

from dataclasses import dataclass

import numpy as np

LAYOUTS = ("rrr", "rrc", "rcr", "rcc", "crr", "crc", "ccr", "ccc")


@dataclass(frozen=True)
class Operand:
    name: str
    rows: int
    columns: int
    element: np.dtype
    column_major: bool

    @property
    def size_bytes(self) -> int:
        return self.rows * self.columns * self.element.itemsize

    @property
    def leading_dimension(self) -> int:
        return self.rows if self.column_major else self.columns

    def image_of(self, matrix: np.ndarray) -> np.ndarray:
        """The bytes of a matrix, in this operand's type and layout."""
        ordered = np.ascontiguousarray(matrix.T if self.column_major else matrix, self.element)
        return ordered.reshape(-1).view(np.uint8)

    def matrix_of(self, image: np.ndarray) -> np.ndarray:
        """A view of such bytes as the matrix."""
        return image.view(self.element).reshape(
            (self.rows, self.columns), order="F" if self.column_major else "C"
        )
