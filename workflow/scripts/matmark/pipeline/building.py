"""Filling the build cache on all cores, so that no timed job has to wait for a compiler."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from multiprocessing.pool import ThreadPool

from matmark.backends import load_backend
from matmark.catalog.device import Device
from matmark.catalog.launch import Pass
from matmark.catalog.recipe import make_recipe
from matmark.catalog.variant import Variant
from matmark.errors import BuildError, DeviceError, Unavailable, Unsupported
from matmark.measure.audit_steps import device_passes
from matmark.measure.suite import suite_for
from matmark.pipeline.launch_time import squares_for
from matmark.pipeline.records import PlannedRow
from matmark.problems.case import Problem

_MOST_GPU_CONTEXTS = 6  # a driver opens them one after the other


def build_ahead(
    rows: Iterable[PlannedRow], variants: Mapping[str, Variant], device: Device, threads: int, budget_s: float
) -> None:
    """The built-in kernels of these rows, their audits, their awkward cases and their predictions.

    A user's is built where a hang is caught.
    """
    passes = {
        repr((each.source, each.entry, each.defines, each.block)): each
        for each in _passes(rows, variants, device, budget_s)
        if not each.is_library_call
    }
    pool: ProcessPoolExecutor | ThreadPool
    backend = load_backend(device.backend)
    if getattr(backend, "COMPILES_IN_PROCESS", False):  # such compilers take a lock
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload([__name__])
        opens_gpu = hasattr(backend, "build_on_driver") and device.kind != "cpu"
        count = min(threads, _MOST_GPU_CONTEXTS) if opens_gpu else threads
        pool = ProcessPoolExecutor(count, context, _start_builder)
    else:
        pool = ThreadPool(threads)  # after Ctrl-C, an executor's threads would finish the whole queue
    with pool, suppress(BrokenExecutor):  # the row whose compiler has crashed will say so
        list(pool.map(partial(_try_building, device), passes.values(), chunksize=1))


def _start_builder() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # drivers count their warnings there, and name no kernel
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A pool whose owner was killed would wait for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _try_building(device: Device, launch: Pass) -> None:
    with suppress(BuildError, Unsupported, Unavailable, DeviceError):  # its row will say so
        backend = load_backend(device.backend)
        if build := getattr(backend, "build", None) or getattr(backend, "build_on_driver", None):
            build(launch, device)


def _passes(
    rows: Iterable[PlannedRow], variants: Mapping[str, Variant], device: Device, budget_s: float
) -> Iterator[Pass]:
    known: dict[tuple[str, Problem], tuple[Pass, ...]] = {}

    def passes_for(row: PlannedRow, params: Mapping[str, int], problem: Problem) -> tuple[Pass, ...]:
        if (key := (f"{row.descriptor} {params} {row.threads}", problem)) not in known:
            variant, known[key] = variants[row.descriptor], ()
            with suppress(Unsupported, BuildError):
                whole = variant.params_with(params, problem, device)
                known[key] = make_recipe(variant, problem, device, whole, row.threads).passes
        return known[key]

    def accepts(row: PlannedRow, problem: Problem) -> bool:
        return bool(passes_for(row, row.params, problem))

    largest: dict[tuple[str, str], PlannedRow] = {}
    for row in sorted((row for row in rows if row.role != "user"), key=lambda row: row.case.problem.work):
        yield from passes_for(row, row.params, row.case.problem)
        yield from device_passes(row.case.problem, device)
        if row.role != "probe" and not variants[row.descriptor].library:
            largest[row.experiment, f"{row.descriptor} {row.case.problem.dtypes} {row.swept_params}"] = row
            for case in suite_for(row.case.problem, partial(accepts, row)):
                yield from passes_for(row, row.params, case.problem)
    if device.kind != "cpu":  # a processor seldom gets past the first squares
        for row in largest.values():
            for square in squares_for(row.case.problem, budget_s):
                yield from passes_for(row, row.swept_params, square)
