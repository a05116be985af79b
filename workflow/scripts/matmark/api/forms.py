"""How an array lies in memory, and whether a kernel can take it so."""

import math
from dataclasses import dataclass

import numpy as np

Axes = tuple[int, ...]


@dataclass(frozen=True)
class Form:
    """All that a plan needs to know of an array."""

    shape: tuple[int, ...]
    strides_bytes: tuple[int, ...]
    dtype: np.dtype
    gpu: int | None  # CUDA's index of it, or None in the host's memory
    is_aligned: bool = True

    def size(self, axes: Axes) -> int:
        return math.prod(self.shape[axis] for axis in axes)

    def is_dense(self, axes: Axes) -> bool:
        """Whether memory holds the elements without gaps, with the last of these axes running fastest."""
        expected = dense_strides(tuple(self.shape[axis] for axis in axes), self.dtype)
        strides = zip(axes, expected, strict=True)
        return all(self.shape[axis] == 1 or self.strides_bytes[axis] == stride for axis, stride in strides)

    def smallest_step(self, axes: Axes) -> float:
        return min((abs(self.strides_bytes[axis]) for axis in axes if self.shape[axis] > 1), default=math.inf)


@dataclass(frozen=True)
class Placement:
    """An array as a kernel's operand: a dense batch of matrices."""

    axes: Axes  # the array's, from the slowest in the operand's memory to the fastest
    shape: tuple[int, ...]  # in that order
    element: np.dtype
    order: str  # r or c, as in a layout
    is_direct: bool  # whether the array's own memory serves. If not, a copy does
    size_bytes: int


def place(form: Form, batch: Axes, rows: Axes, columns: Axes, element: np.dtype) -> Placement:
    """Several axes in one role count as one long axis. Those in no role must have a single element."""
    single = tuple(axis for axis in range(len(form.shape)) if axis not in (*batch, *rows, *columns))
    axes_of = {"r": (*single, *batch, *rows, *columns), "c": (*single, *batch, *columns, *rows)}
    dense = [order for order, axes in axes_of.items() if form.is_dense(axes)]
    order = dense[0] if dense else "c" if form.smallest_step(rows) < form.smallest_step(columns) else "r"
    is_direct = bool(dense) and form.is_aligned and _has_same_bits(form.dtype, element)
    shape = tuple(form.shape[axis] for axis in axes_of[order])
    return Placement(axes_of[order], shape, element, order, is_direct, math.prod(shape) * element.itemsize)


def dense_strides(shape: tuple[int, ...], dtype: np.dtype) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) * dtype.itemsize for axis in range(len(shape)))


def _has_same_bits(given: np.dtype, element: np.dtype) -> bool:
    """A cast between integers of one size changes no bit."""
    are_integers = given.kind in "iu" and element.kind in "iu"
    return given == element or (are_integers and given.isnative and given.itemsize == element.itemsize)
