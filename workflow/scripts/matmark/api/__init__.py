"""The fastest kernels as functions on arrays. docs/python.md is their manual."""

from matmark.api.products import gemm, matmul
from matmark.api.transposes import transpose

__all__ = ["gemm", "matmul", "transpose"]
