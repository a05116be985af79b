"""A program written against the functions of format version 1. It is never edited to suit a later one."""

import ml_dtypes
import numpy as np
import pytest

import matmark
import matmark.errors

a, b = np.arange(6, dtype=np.uint32).reshape(2, 3), np.full((3, 2), 2**31 + 1, np.uint32)
c = matmark.gemm(a, b, 1, 0, None, "cpu")
assert (type(c), c.dtype, c.tolist()) == (np.ndarray, np.uint32, [[2**31 + 3] * 2, [12] * 2])
assert matmark.gemm(a=a, b=b, alpha=-1, beta=1, c=c, device="best") is c
assert not c.any()

for narrow in (np.float16, ml_dtypes.bfloat16):
    halves = matmark.gemm(a.astype(narrow), a.T.astype(narrow), device="cpu:0")
    assert (halves.dtype, halves.tolist()) == (np.float32, [[5, 14], [14, 50]])
assert matmark.gemm([[1.0, 2.0]], [3.0, 4.0]).tolist() == [11]
assert matmark.gemm(a.astype(np.uint8), b).dtype == np.uint32
assert matmark.gemm(np.ones((2, 0), np.float32), np.ones((0, 3), np.float32)).tolist() == [[0] * 3] * 2

turned = matmark.transpose(a, False, "cpu")
assert (turned.tolist(), turned.flags.c_contiguous) == ([[0, 3], [1, 4], [2, 5]], True)
square = np.array([[1j, 2], [3, 4]])
assert matmark.transpose(a=square, inplace=True, device="best") is square
assert square.tolist() == [[1j, 3], [2, 4]]

with pytest.raises(ValueError, match="3"):
    matmark.gemm(a, a)
with pytest.raises(TypeError):
    matmark.gemm(square, square)
with pytest.raises(matmark.errors.Unavailable):
    matmark.gemm(a, b, device="cpu:7")
assert issubclass(matmark.errors.Unsupported, Exception)
assert matmark.__version__
