"""Cutting a matrix into blocks, so that a reference's temporaries stay small and all cores have work."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Block = TypeVar("Block")
Result = TypeVar("Result")
_thread_pools = cache(ThreadpoolController)


def spans(size: int, step: int) -> list[slice]:
    return [slice(start, start + step) for start in range(0, size, step)]


def tiles(rows: int, columns: int, side: int) -> Iterator[tuple[slice, slice]]:
    return ((down, across) for down in spans(rows, side) for across in spans(columns, side))


def in_parallel(work: Callable[[Block], Result], blocks: Sequence[Block], threads: int = 0) -> list[Result]:
    """By default on the threads that BLAS may use, which would else idle during all that is not a product."""
    if len(blocks) < 2:
        return list(map(work, blocks))
    libraries = _thread_pools()
    allowed = min(
        (each.get_num_threads() or 1 for each in libraries.select(user_api="blas").lib_controllers), default=1
    )
    threads = min(threads or allowed, len(blocks))
    for_each = max(1, allowed // threads)
    # OpenMP keeps its limit for each thread.
    with (
        libraries.limit(limits=for_each),
        ThreadPoolExecutor(threads, initializer=lambda: libraries.limit(limits=for_each)) as pool,
    ):
        return list(pool.map(work, blocks))
