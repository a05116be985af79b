"""CuPy's own operators, as a user would write them, on the benchmark's memory."""

from collections.abc import Callable, Mapping
from typing import Any

from matmark.backends.cuda import cublas
from matmark.backends.cuda.binding import load_cupy
from matmark.errors import Unsupported
from matmark.problems.case import Operand, Problem


def bind_cupy(problem: Problem, addresses: Mapping[str, int]) -> Callable[[int], None]:
    """CuPy takes the current stream by itself."""
    cupy = load_cupy()
    arrays = [_view(operand, addresses[name]) for name, operand in problem.operands.items()]
    a, output = arrays[0], arrays[-1]
    if problem.op == "transpose":
        return lambda _: cupy.copyto(output, a.T)
    if problem.op == "transpose_inplace":
        return lambda _: cupy.copyto(a, a.T.copy())
    if not cublas.version():
        raise Unsupported("CuPy's matmul needs cuBLAS, which is not installed")
    b = arrays[1]
    if problem.output.column_major:  # CuPy would compute a row-major result, and then copy it
        a, b, output = b.T, a.T, output.T
    return lambda _: cupy.matmul(a, b, out=output)


def _view(operand: Operand, address: int) -> Any:
    cupy = load_cupy()
    memory = cupy.cuda.UnownedMemory(address, operand.size_bytes, None, cupy.cuda.runtime.getDevice())
    shape, order = (operand.rows, operand.columns), "F" if operand.column_major else "C"
    return cupy.ndarray(shape, operand.element, cupy.cuda.MemoryPointer(memory, 0), order=order)
