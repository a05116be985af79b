"""The fastest kernels as functions on NumPy and CuPy arrays. docs/python.md is their manual."""

from matmark.api.products import gemm
from matmark.api.transposes import transpose

__all__ = ["gemm", "transpose"]
