"""A problem is what a kernel is told; a case adds where the numbers come from."""

from dataclasses import dataclass, field, replace

import numpy as np

from matmark.files import fingerprint
from matmark.problems.dtypes import DTYPES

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

    def image_of(self, matrix: np.ndarray) -> np.ndarray:
        """The bytes of a matrix, in this operand's type and layout."""
        ordered = np.ascontiguousarray(matrix.T if self.column_major else matrix, self.element)
        return ordered.reshape(-1).view(np.uint8)

    def matrix_of(self, image: np.ndarray) -> np.ndarray:
        """A view of such bytes as the matrix."""
        return image.view(self.element).reshape(
            (self.rows, self.columns), order="F" if self.column_major else "C"
        )


@dataclass(frozen=True)
class Problem:
    """gemm: c = alpha·a·b + beta·c. transpose: b = aᵀ. transpose_inplace: a = aᵀ. copy: b = a.

    The probes have two more. peak: c = alpha·a·b, by adding up alpha such products. read: b = a's row sums.
    """

    op: str
    dtype: str
    m: int
    n: int
    k: int = 0  # products alone have one
    layout: str = "rrr"
    alpha: int | float = 1
    beta: int | float = 0

    @property
    def is_product(self) -> bool:
        return self.op in ("gemm", "peak")

    @property
    def operands(self) -> dict[str, Operand]:
        dtype, m, n, k = DTYPES[self.dtype], self.m, self.n, self.k
        shapes = {
            "gemm": {"a": (m, k), "b": (k, n), "c": (m, n)},
            "transpose": {"a": (m, n), "b": (n, m)},
            "transpose_inplace": {"a": (m, n)},
            "copy": {"a": (m, n), "b": (m, n)},
            "read": {"a": (m, n), "b": (m, 1)},
        }["gemm" if self.is_product else self.op]
        return {
            name: Operand(name, *shape, dtype.product if name == "c" else dtype.element, order == "c")
            for (name, shape), order in zip(shapes.items(), self.layout, strict=False)
        }

    @property
    def output(self) -> Operand:
        return list(self.operands.values())[-1]

    @property
    def inputs(self) -> tuple[str, ...]:
        """The operands whose first contents count."""
        if not self.is_product:
            return ("a",)
        return ("a", "b", "c") if self.beta != 0 else ("a", "b")

    @property
    def work(self) -> int:
        """In `unit` times seconds: operations, or bytes read plus bytes written."""
        if self.is_product:
            return 2 * self.m * self.n * self.k * (int(self.alpha) if self.op == "peak" else 1)
        return (1 if self.op == "read" else 2) * self.operands["a"].size_bytes

    @property
    def unit(self) -> str:
        return "op/s" if self.is_product else "B/s"

    @property
    def shape_text(self) -> str:
        return "×".join(str(size) for size in (self.m, self.n, self.k) if size)

    def scalar(self, name: str) -> np.generic:
        """alpha or beta in C's type. Integers wrap, so that −1 is a uint32 too."""
        dtype, value = DTYPES[self.dtype], getattr(self, name)
        if dtype.is_integer:
            return np.uint32(int(value) % 2**32).view(dtype.product)
        return dtype.product.type(value)

    def transposed(self) -> "Problem":
        """Cᵀ = Bᵀ·Aᵀ, which describes the same memory once A and B have changed places."""
        a, b, c = ("c" if order == "r" else "r" for order in self.layout)
        return replace(self, m=self.n, n=self.m, layout=b + a + c)


@dataclass(frozen=True)
class Values:
    kind: str  # uniform, integers, normal, or full: every bit pattern
    low: int | float = 0
    high: int | float = 0

    def __str__(self) -> str:
        if self.kind in ("uniform", "integers"):
            return f"{self.kind}({self.low}, {self.high})"
        return self.kind


def default_values(dtype: str) -> Values:
    return Values("full") if DTYPES[dtype].is_integer else Values("uniform", -1, 1)


@dataclass(frozen=True)
class MatrixFile:
    path: str
    sha256: str
    values_sha256: (
        str  # of the matrix as it was read, so that neither its format nor the reader's code counts
    )


@dataclass(frozen=True)
class Case:
    """Either `values` and `seeds`, or `files`, give each input."""

    problem: Problem
    values: Values | None = None
    seeds: dict[str, int] = field(default_factory=dict)
    files: dict[str, MatrixFile] = field(default_factory=dict)

    @property
    def data_id(self) -> str:
        """Shared by the cases that have the same inputs and reference: layouts do not change them."""
        op = "transpose" if self.problem.op in ("transpose_inplace", "copy") else self.problem.op
        problem = replace(self.problem, layout="rrr", op=op)
        contents = {name: file.values_sha256 for name, file in self.files.items()}
        digest = fingerprint(problem, self.values, self.seeds, contents)[:10]
        return f"{problem.op}-{problem.dtype}-{problem.shape_text.replace('×', 'x')}-{digest}"

    @property
    def values_text(self) -> str:
        return str(self.values) if self.values else "files"

    @property
    def seeds_text(self) -> str:
        if len(set(self.seeds.values())) == 1:
            return str(self.seeds["a"])
        return " ".join(f"{name}={seed}" for name, seed in self.seeds.items())
