"""matmark.gemm"""

import numbers
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from matmark.api import arrays
from matmark.api.arrays import CupyArray
from matmark.api.devices import run, runners_for
from matmark.dtypes import DTYPES
from matmark.problems.case import Problem

_NAME_OF_DTYPE = {dtype.element: name for name, dtype in DTYPES.items()}


@overload
def gemm(
    a: CupyArray,
    b: CupyArray,
    alpha: float = 1,
    beta: float = 0,
    c: CupyArray | None = None,
    device: str = "best",
) -> CupyArray: ...
@overload
def gemm(
    a: ArrayLike,
    b: ArrayLike,
    alpha: float = 1,
    beta: float = 0,
    c: NDArray[Any] | None = None,
    device: str = "best",
) -> NDArray[Any]: ...
def gemm(a: Any, b: Any, alpha: float = 1, beta: float = 0, c: Any = None, device: str = "best") -> Any:
    """alpha·a·b + beta·c, by the fastest kernel of full accuracy.

    uint32 and int32 wrap modulo 2^32; float16 and bfloat16 give float32. A given `c` receives the
    result and is returned; with beta = 0 it is not read. `device` is best, a back end such as
    "cpu", or one device such as "vulkan:0". CuPy arrays stay on their GPU, and the work is queued
    on the current stream.
    """
    a, b = arrays.as_array(a), arrays.as_array(b)
    dtype, shape = _common_dtype(a, b), _result_shape(a, b)
    product = DTYPES[dtype].product
    alpha, beta = _scalar("alpha", alpha, dtype), _scalar("beta", beta, dtype)
    if c is not None:
        arrays.check_writable("c", c)
        if c.shape != shape:
            raise ValueError(f"c has the shape {c.shape}, but the product has {shape}")
        if c.dtype.newbyteorder("=") != product:
            raise TypeError(f"c is {c.dtype}, but a product of {dtype} is {product}")
    elif beta != 0:
        raise ValueError(f"beta is {beta}, but there is no c to multiply by it")

    with arrays.home_of(a, b, *([] if c is None else [c])):
        a, b = a[None, :] if a.ndim == 1 else a, b[:, None] if b.ndim == 1 else b
        matrix_shape = (a.shape[0], b.shape[1])
        if c is None:
            result = arrays.new_matrix(a, matrix_shape, product)
            with arrays.temporaries(a):
                _multiply(a, b, result, dtype, alpha, beta, device)
            return result.reshape(shape) if shape or arrays.is_cupy(a) else result[0, 0]
        target = arrays.as_array(c).reshape(matrix_shape)  # only ever adds axes of one, so it is a view
        overlaps = any(arrays.module_of(a).may_share_memory(target, each) for each in (a, b))
        is_direct = not overlaps and target.dtype == product and arrays.is_bindable(target)
        with arrays.temporaries(a):
            result = target if is_direct else target.astype(product, order="C", copy=True)
            _multiply(a, b, result, dtype, alpha, beta, device)
            if not is_direct:
                target[...] = result
        return c


def _multiply(a: Any, b: Any, c: Any, dtype: str, alpha: float, beta: float, device: str) -> None:
    (m, k), n, runners = a.shape, b.shape[1], runners_for(device, a)
    if 0 in (m, n, k):
        if beta == 0:
            c.fill(0)
        else:
            c *= Problem("gemm", dtype, m, n, k, beta=beta).scalar("beta")
        return
    if DTYPES[dtype].element.itemsize == 2 and runners[0].device.backend != "cpu":
        dtype = "float32"  # a GPU's 16-bit kernels are of a lower class, and widening is exact
    matrices = {name: arrays.bindable(each, DTYPES[dtype].element) for name, each in (("a", a), ("b", b))}
    matrices["c"] = c
    layout = "".join(map(arrays.order_of, matrices.values()))
    run(runners, Problem("gemm", dtype, m, n, k, layout, alpha, beta), matrices)


def _common_dtype(a: Any, b: Any) -> str:
    try:
        return _NAME_OF_DTYPE[np.promote_types(a.dtype, b.dtype)]
    except (KeyError, TypeError):
        raise TypeError(
            f"there is no kernel for {a.dtype} times {b.dtype}. "
            f"Convert both with astype, to one of {', '.join(DTYPES)}"
        ) from None


def _result_shape(a: Any, b: Any) -> tuple[int, ...]:
    for name, array in (("a", a), ("b", b)):
        if array.ndim not in (1, 2):
            raise ValueError(f"{name} has the shape {array.shape}. Give a matrix or a vector")
    if a.shape[-1] != b.shape[0]:
        raise ValueError(f"a {a.shape} has {a.shape[-1]} columns, but b {b.shape} has {b.shape[0]} rows")
    return (*a.shape[:-1], *b.shape[1:])


def _scalar(name: str, value: Any, dtype: str) -> float:
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a real number, not a {type(value).__name__}")
    if not DTYPES[dtype].is_integer:
        return float(DTYPES[dtype].product.type(value))
    if not isinstance(value, numbers.Integral) and not float(value).is_integer():
        raise ValueError(f"{name} is {value}, but a product of {dtype} takes whole numbers")
    return int(value) % 2**32  # type: ignore[call-overload]
