"""Filling the build cache on all cores, so that no timed job has to wait for a compiler."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.pool import ThreadPool
from typing import Any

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
_sessions: dict[str, Any] = {}  # of a builder's process, by device


def build_ahead(
    rows: Iterable[PlannedRow],
    variants: Mapping[str, Variant],
    device: Device,
    threads: int,
    budget_s: float,
    after_squares: Callable[[], object] = lambda: None,
) -> None:
    """The built-in kernels of these rows' predictions, and then those of the rows, their audits and their suites.

    `after_squares` runs while the second lot is built. A user's kernel is built where a hang is caught.
    """
    recipes, seen = _Recipes(variants, device), set[str]()
    built_in = sorted((row for row in rows if row.role != "user"), key=lambda row: row.case.problem.work)

    def new(passes: Iterable[Pass]) -> list[Pass]:
        named = {repr((x.source, x.entry, x.defines, x.block)): x for x in passes if not x.is_library_call}
        fresh = [each for name, each in named.items() if name not in seen]
        seen.update(named)
        return fresh

    # The row whose compiler has crashed will say so.
    with _builders(device, threads) as start, suppress(BrokenExecutor):
        of_squares = start(new(recipes.of_squares(built_in, budget_s)))
        of_rows = start(new(recipes.of_rows(built_in)))
        list(of_squares)
        after_squares()
        list(of_rows)


@contextmanager
def _builders(device: Device, threads: int) -> Iterator[Callable[[list[Pass]], Iterator[None]]]:
    """Yields a function that starts to build passes. Its result waits for them one by one."""
    is_on_driver = _is_built_on_driver(device)
    build = partial(_try_building, device)
    compiles_in_process = getattr(load_backend(device.backend), "COMPILES_IN_PROCESS", False)
    if is_on_driver or compiles_in_process:  # such compilers take a lock
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload([__name__])
        count = min(threads, _MOST_GPU_CONTEXTS) if is_on_driver and device.kind != "cpu" else threads
        processes = ProcessPoolExecutor(count, context, _start_builder)
        try:
            yield partial(processes.map, build)
        finally:
            processes.shutdown(cancel_futures=True)
    else:
        with ThreadPool(threads) as pool:  # after Ctrl-C, an executor's threads would finish the whole queue
            yield partial(pool.imap, build)


def _is_built_on_driver(device: Device) -> bool:
    """A software driver keeps nothing, so it is asked only if there is no other compiler."""
    backend = load_backend(device.backend)
    can_do_without = device.is_software and hasattr(backend, "build")
    return getattr(backend, "DRIVER_COMPILES", False) and not can_do_without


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
        if _is_built_on_driver(device):
            if device.id not in _sessions:
                _sessions[device.id] = backend.open_session(device, 1)
            _sessions[device.id].build(launch)
        elif build := getattr(backend, "build", None):
            build(launch, device)


class _Recipes:
    """The passes that rows will need on one device."""

    def __init__(self, variants: Mapping[str, Variant], device: Device) -> None:
        self._variants, self._device = variants, device
        self._known: dict[tuple[str, Problem], tuple[Pass, ...]] = {}

    def of_squares(self, rows: Sequence[PlannedRow], budget_s: float) -> Iterator[Pass]:
        """`rows` come smallest first."""
        largest = {
            (row.experiment, f"{row.descriptor} {row.case.problem.dtypes} {row.swept_params}"): row
            for row in rows
            if self._has_own_code(row)
        }
        count = 1 if self._device.kind == "cpu" else None  # a processor seldom gets far
        for row in largest.values():
            for square in squares_for(row.case.problem, budget_s)[:count]:
                yield from self._passes(row, row.swept_params, square)
                yield from device_passes(square, self._device)

    def of_rows(self, rows: Sequence[PlannedRow]) -> Iterator[Pass]:
        for row in rows:
            yield from self._passes(row, row.params, row.case.problem)
            yield from device_passes(row.case.problem, self._device)
            if self._has_own_code(row):
                for case in suite_for(row.case.problem, partial(self._accepts, row)):
                    yield from self._passes(row, row.params, case.problem)

    def _has_own_code(self, row: PlannedRow) -> bool:
        return row.role != "probe" and not self._variants[row.descriptor].library

    def _accepts(self, row: PlannedRow, problem: Problem) -> bool:
        return bool(self._passes(row, row.params, problem))

    def _passes(self, row: PlannedRow, params: Mapping[str, int], problem: Problem) -> tuple[Pass, ...]:
        if (key := (f"{row.descriptor} {params} {row.threads}", problem)) not in self._known:
            variant, self._known[key] = self._variants[row.descriptor], ()
            with suppress(Unsupported, BuildError):
                whole = variant.params_with(params, problem, self._device)
                self._known[key] = make_recipe(variant, problem, self._device, whole, row.threads).passes
        return self._known[key]
