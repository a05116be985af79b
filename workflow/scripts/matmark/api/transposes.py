"""matmark.transpose"""

from typing import Any, overload

from numpy.typing import ArrayLike, NDArray

from matmark.api import arrays
from matmark.api.arrays import CupyArray
from matmark.api.devices import run, runners_for
from matmark.api.runners import Runner
from matmark.problems.case import Problem

# The kernels move bits, so one dtype serves for all of its size.
_DTYPE_OF_SIZE = {2: "bfloat16", 4: "uint32", 8: "float64"}


@overload
def transpose(a: CupyArray, inplace: bool = False, device: str = "best") -> CupyArray: ...
@overload
def transpose(a: ArrayLike, inplace: bool = False, device: str = "best") -> NDArray[Any]: ...
def transpose(a: Any, inplace: bool = False, device: str = "best") -> Any:
    """The transpose as a new row-major array, bit for bit.

    With `inplace`, a square `a` is overwritten and returned. A CuPy array stays on its GPU, and the
    work is queued on the current stream. For a NumPy array the best device is the CPU, since the
    way to a GPU and back costs more than the transpose.
    """
    if inplace:
        arrays.check_writable("a", a)
    matrix = arrays.as_array(a)
    if matrix.ndim != 2:
        raise ValueError(f"a has the shape {matrix.shape}. Give a matrix")
    if matrix.dtype.hasobject:
        raise TypeError("a holds Python objects. Convert it to numbers with astype")
    if inplace and matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"a transpose in place needs a square matrix, not {matrix.shape}")

    with arrays.home_of(matrix):
        runners = runners_for("cpu" if device == "best" and not arrays.is_cupy(a) else device, matrix)
        if not inplace:
            return _transposed(matrix, runners)
        with arrays.temporaries(matrix):
            if (dtype := _kernel_dtype(matrix, runners[0])) and arrays.is_bindable(matrix):  # in either order
                run(runners, Problem("transpose_inplace", dtype, *matrix.shape), {"a": matrix})
            else:
                matrix[...] = _transposed(matrix, runners)
        return a


def _transposed(a: Any, runners: list[Runner]) -> Any:
    dtype = _kernel_dtype(a, runners[0])
    if dtype is None or min(a.shape) == 1 or arrays.runs_down(a):  # then a plain copy is the transpose
        return a.T.copy(order="C")
    result = arrays.new_matrix(a, (a.shape[1], a.shape[0]), a.dtype)
    with arrays.temporaries(a):
        run(runners, Problem("transpose", dtype, *a.shape), {"a": arrays.bindable(a, a.dtype), "b": result})
    return result


def _kernel_dtype(a: Any, runner: Runner) -> str | None:
    dtype = _DTYPE_OF_SIZE.get(a.itemsize)
    return dtype if a.size and dtype and runner.variants("transpose", dtype) else None
