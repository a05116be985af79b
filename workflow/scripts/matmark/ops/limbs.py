"""Exact products modulo 2^32 from float64 BLAS: the integer reference, and the peer `numpy_limbs`."""

import numpy as np

# Two products of 16-bit halves, each summed over this many terms, stay below 2^53.
_EXACT_DEPTH = 1 << 20


def wrapping_product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """a·b modulo 2^32 as uint32. The product of the two high halves vanishes, which leaves three."""
    total = np.zeros((a.shape[0], b.shape[1]), np.uint32)
    for start in range(0, a.shape[1], _EXACT_DEPTH):
        a_low, a_high = _halves(a[:, start : start + _EXACT_DEPTH])
        b_low, b_high = _halves(b[start : start + _EXACT_DEPTH])
        total += _wrapped(a_low @ b_low)
        middle = a_low @ b_high
        middle += a_high @ b_low
        total += _wrapped(middle) << np.uint32(16)
    return total


def _halves(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    bits = matrix.view(np.uint32)
    return (bits & np.uint32(0xFFFF)).astype(np.float64), (bits >> np.uint32(16)).astype(np.float64)


def _wrapped(exact: np.ndarray) -> np.ndarray:
    return exact.astype(np.int64).astype(np.uint32)
