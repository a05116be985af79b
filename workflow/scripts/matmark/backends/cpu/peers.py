"""NumPy as a peer, writing into memory that is already there, as our kernels do."""

from collections.abc import Callable, Mapping

import numpy as np

from matmark.problems.case import Problem
from matmark.problems.limbs import wrapping_product


def peer_call(name: str, problem: Problem, matrices: Mapping[str, np.ndarray]) -> Callable[[], object]:
    a, output = matrices["a"], matrices[problem.output.name]
    if problem.op == "copy":
        return lambda: np.copyto(output, a)
    if problem.op != "gemm":
        return lambda: np.copyto(output, a.T)  # in place, NumPy sees the overlap and goes through a copy
    b = matrices["b"]
    if name == "numpy_limbs":
        return lambda: np.copyto(output.view(np.uint32), wrapping_product(a, b))
    wide = output.dtype
    return lambda: np.matmul(a.astype(wide, copy=False), b.astype(wide, copy=False), out=output)
