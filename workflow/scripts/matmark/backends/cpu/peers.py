"""NumPy as a peer, writing into memory that is already there, as our kernels do."""

from collections.abc import Callable

import numpy as np
import threadpoolctl

from matmark.ops.limbs import wrapping_product


def _matmul(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> None:
    np.matmul(a.astype(c.dtype, copy=False), b.astype(c.dtype, copy=False), out=c)


# Each takes the operands as arrays.
PEERS: dict[tuple[str, str], Callable[..., object]] = {
    ("numpy", "gemm"): _matmul,
    ("numpy", "transpose"): lambda a, b: np.copyto(b, a.T),
    ("numpy", "transpose_inplace"): lambda a: np.copyto(a, a.T),  # NumPy sees the overlap, and copies first
    ("numpy_limbs", "gemm"): lambda a, b, c: np.copyto(c.view(np.uint32), wrapping_product(a, b)),
    ("copy", "copy"): lambda a, b: np.copyto(b, a),
}


def versions() -> dict[str, str]:
    pools = (pool for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas")
    blas = (
        " ".join(filter(None, map(pool.get, ("internal_api", "version", "architecture")))) for pool in pools
    )
    return dict.fromkeys((peer for peer, _ in PEERS), ", ".join([np.__version__, *blas]))
