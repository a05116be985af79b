"""Running our fastest variant in the caller's process. The runners differ in where the arrays' memory is."""

import os
import threading
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np

from matmark.backends import load_backend
from matmark.backends.base import Launch, Region
from matmark.backends.cuda.binding import load_cupy
from matmark.backends.cuda.driver import call, context_of
from matmark.backends.host import usable_cores
from matmark.catalog.descriptors import load_catalog
from matmark.catalog.device import Device
from matmark.catalog.ladder import fastest_first
from matmark.catalog.recipe import Recipe, make_recipe
from matmark.catalog.variant import Variant
from matmark.errors import BuildError, Unsupported
from matmark.problems.case import Problem

_REMEMBERED_PROBLEMS = 1024
_catalog = cache(load_catalog)

Run = Callable[[Mapping[str, Any]], None]  # takes dense matrices, laid out as its problem says


class Runner(ABC):
    """One device, open for as long as the process lives."""

    def __init__(self, device: Device) -> None:
        self.device, self._threads = device, _threads()
        self._lock = threading.Lock()
        self.prepare = lru_cache(_REMEMBERED_PROBLEMS)(self._prepare)

    def variants(self, op: str, dtype: str) -> list[Variant]:
        return fastest_first(_catalog(), self.device, Problem(op, dtype, 1, 1, 1))

    def _prepare(self, problem: Problem) -> Run:
        reason = f"it has none for {problem.dtype}"
        for variant in fastest_first(_catalog(), self.device, problem):
            try:
                params = variant.default_params(problem, self.device)
                return self._load(make_recipe(variant, problem, self.device, params, self._threads))
            except (Unsupported, BuildError) as error:
                reason = str(error)
                if isinstance(error, BuildError):
                    warnings.warn(
                        f"a kernel does not build here, so a slower one runs: {error}", stacklevel=2
                    )
        raise Unsupported(f"no kernel on {self.device.id} takes {problem.shape_text}: {reason}")

    @abstractmethod
    def _load(self, recipe: Recipe) -> Run:
        """Builds its kernels."""

    @contextmanager
    def _current(self) -> Iterator[None]:
        with self._lock, ExitStack() as cleanup:  # a session has one queue
            if self.device.backend == "cuda":  # a new thread has no context, and the caller's must stay
                call("cuCtxPushCurrent", context_of(self.device.index))
                cleanup.callback(call, "cuCtxPopCurrent")
            yield

    @cached_property
    def _session(self) -> Any:
        return load_backend(self.device.backend).open_session(self.device, self._threads)


class HostRunner(Runner):
    """C kernels, on the NumPy arrays' own memory."""

    def _load(self, recipe: Recipe) -> Run:
        def bind(memories: dict[str, np.ndarray]) -> Launch:
            return self._session.bind(
                recipe.passes, {name: Region(x, 0, x.size) for name, x in memories.items()}
            )

        def run(matrices: Mapping[str, Any]) -> None:
            scratch = {each.name: self._session.allocate(each.size_bytes) for each in recipe.scratch}
            bind({name: _bytes_of(matrix) for name, matrix in matrices.items()} | scratch).run()

        bind(dict.fromkeys(_sizes_of(recipe), np.empty(0, np.uint8)))
        return run


class CupyRunner(Runner):
    """CUDA kernels, on the CuPy arrays' own memory and the current stream. Nothing here waits for the GPU."""

    def _load(self, recipe: Recipe) -> Run:
        cuda = load_cupy().cuda
        with self._current():
            passes = self._session.kernels.bind(recipe.passes, dict.fromkeys(_sizes_of(recipe), 0))

        def run(matrices: Mapping[str, Any]) -> None:
            # The pool hands a freed block only to later work on the same stream, so scratch may go back at once.
            memories = [x.data for x in matrices.values()] + [
                cuda.alloc(x.size_bytes) for x in recipe.scratch
            ]
            with self._current():
                passes.move_to([each.ptr for each in memories])
                passes.enqueue(cuda.get_current_stream().ptr)

        return run


class CopyingRunner(Runner):
    """Any other device: NumPy arrays are copied to it, and the result back."""

    def _load(self, recipe: Recipe) -> Run:
        problem, device, sizes = recipe.problem, self.device, _sizes_of(recipe).values()
        if max(sizes) > device.max_buffer_bytes or sum(sizes) > device.memory_bytes:
            raise Unsupported(
                f"it needs {sum(sizes):,} bytes, {max(sizes):,} in one buffer; "
                f"the device has {device.memory_bytes:,} and {device.max_buffer_bytes:,}"
            )

        def run(matrices: Mapping[str, Any]) -> None:
            with self._bound(recipe) as (launch, regions):
                for name in problem.inputs:
                    self._session.upload(regions[name], _bytes_of(matrices[name]))
                launch.run()
                self._session.download(regions[problem.output.name], _bytes_of(matrices[problem.output.name]))

        with self._bound(recipe):
            return run

    @contextmanager
    def _bound(self, recipe: Recipe) -> Iterator[tuple[Launch, dict[str, Region]]]:
        with self._current(), ExitStack() as cleanup:
            regions = {}
            for name, size_bytes in _sizes_of(recipe).items():
                regions[name] = Region(self._session.allocate(size_bytes), 0, size_bytes)
                cleanup.callback(self._session.free, regions[name].memory)
            yield cleanup.enter_context(closing(self._session.bind(recipe.passes, regions))), regions


def _sizes_of(recipe: Recipe) -> dict[str, int]:
    return {each.name: each.size_bytes for each in (*recipe.problem.operands.values(), *recipe.scratch)}


def _bytes_of(dense: np.ndarray) -> np.ndarray:
    return dense.ravel(order="A").view(np.uint8)


def _threads() -> int:
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return int(asked) if asked.isdecimal() and int(asked) > 0 else usable_cores()
