"""Verified, reproducible benchmarks of matrix kernels, and the fastest of those kernels as functions."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"
__all__ = ["__version__", "bench", "check", "gemm", "matmul", "transpose"]

if TYPE_CHECKING:
    from matmark.api import gemm, matmul, transpose
    from matmark.author.functions import bench, check
else:
    # Imported on first use, so that the command and every job start without NumPy.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'matmark' has no attribute '{name}'")
        home = import_module("matmark.author.functions" if name in ("bench", "check") else "matmark.api")
        return globals().setdefault(name, getattr(home, name))

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
