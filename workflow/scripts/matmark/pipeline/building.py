"""Filling the build cache on all cores, so that no timed job has to wait for a compiler."""

from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial

from matmark.backends import load_backend
from matmark.catalog.device import Device
from matmark.catalog.launch import Pass
from matmark.catalog.recipe import make_recipe
from matmark.catalog.variant import Variant
from matmark.errors import BuildError, Unavailable, Unsupported
from matmark.measure.suite import suite_for
from matmark.pipeline.records import PlannedRow
from matmark.problems.case import Problem


def build_ahead(
    rows: Iterable[PlannedRow], variants: Mapping[str, Variant], device: Device, threads: int
) -> None:
    """The built-in kernels of these rows and of their awkward cases. A user's is built where a hang is caught."""
    if (build := getattr(load_backend(device.backend), "build", None)) is None:
        return
    trusted = (row for row in rows if row.role != "user")
    passes = {
        repr((each.source, each.entry, each.defines, each.block)): each
        for each in _passes(trusted, variants, device)
        if not each.is_library_call
    }

    def try_building(launch: Pass) -> None:
        with suppress(BuildError, Unsupported, Unavailable):  # its row will say so
            build(launch, device)

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(try_building, passes.values()))


def _passes(rows: Iterable[PlannedRow], variants: Mapping[str, Variant], device: Device) -> Iterator[Pass]:
    with_suite = set()
    for row in rows:
        variant, problem = variants[row.descriptor], row.case.problem
        yield from _passes_for(variant, row, device, problem)
        kind = repr((row.descriptor, row.params, replace(problem, m=0, n=0, k=0)))
        if kind not in with_suite and not variant.library:
            with_suite.add(kind)
            for case in suite_for(problem, partial(_accepts, variant, row, device)):
                yield from _passes_for(variant, row, device, case.problem)


def _accepts(variant: Variant, row: PlannedRow, device: Device, problem: Problem) -> bool:
    return bool(_passes_for(variant, row, device, problem))


def _passes_for(variant: Variant, row: PlannedRow, device: Device, problem: Problem) -> tuple[Pass, ...]:
    with suppress(Unsupported, BuildError):
        return make_recipe(variant, problem, device, row.params, row.threads).passes
    return ()
