"""Verified, reproducible benchmarks of matrix kernels."""

__version__ = "0.1.0"
