"""How many threads a kernel may use in a process that is not ours."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

from matmark.backends.cpu.compiler import OPENMP_SOURCE, build_library, find_compiler
from matmark.backends.host import usable_cores

_BLAS_VARIABLES = ("OPENBLAS_NUM_THREADS", "GOTO_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS")
_is_forked = False


@contextmanager
def callers_threads() -> Iterator[int]:
    """The count that holds in this thread. Whatever is set within, OpenMP has its own count again afterwards."""
    if (openmp := _openmp()) is None:
        yield 1
        return
    # OpenMP is asked, and not the system: with OMP_PROC_BIND it has bound this thread to one core.
    count = openmp.omp_get_max_threads()
    limits = [limit for pool in _blas_pools() if (limit := pool.get_num_threads()) and limit < usable_cores()]
    try:
        yield 1 if _is_forked else min([count, *limits])
    finally:
        openmp.omp_set_num_threads(count)


@cache
def _openmp() -> Any:
    compiler = find_compiler()
    return ctypes.CDLL(str(build_library(OPENMP_SOURCE, {}))) if compiler and compiler.has_openmp else None


@cache
def _blas_pools() -> list[Any]:
    """threadpool_limits misses an OpenMP that we load after it began, so its limit on the BLAS counts too."""
    if any(name in os.environ for name in _BLAS_VARIABLES):  # a limit that is meant for the BLAS alone
        return []
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


def _note_fork() -> None:
    """OpenMP would wait for ever for its pool's threads, which are not in the child."""
    global _is_forked
    _is_forked = bool(_openmp.cache_info().currsize)


os.register_at_fork(after_in_child=_note_fork)
