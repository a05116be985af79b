"""Running our fastest variant in the caller's process. The runners differ in where the arrays' memory is."""

import os
import threading
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import cache, lru_cache
from typing import Any

import numpy as np

from matmark.backends import load_backend
from matmark.backends.base import Launch, Region
from matmark.backends.cuda.binding import load_cupy
from matmark.backends.host import usable_cores
from matmark.catalog.descriptors import load_catalog
from matmark.catalog.device import Device
from matmark.catalog.ranking import fastest_first, for_shape
from matmark.catalog.recipe import Recipe, make_recipe
from matmark.catalog.variant import Variant
from matmark.errors import BuildError, Unsupported
from matmark.problems.case import Problem

_REMEMBERED_RECIPES, _REMEMBERED_LAUNCHES = 1024, 256
_catalog = cache(load_catalog)


class Runner(ABC):
    """One device, open for as long as the process lives."""

    def __init__(self, device: Device) -> None:
        self.device, self._threads = device, _threads()
        with self._current():
            self._session = load_backend(device.backend).open_session(device, self._threads)
        self._unbuildable: dict[str, str] = {}  # so that no call waits for a compiler that has refused
        self._recipe = lru_cache(_REMEMBERED_RECIPES)(self._make_recipe)
        self.variants = cache(self._variants)

    def run(self, problem: Problem, matrices: Mapping[str, Any]) -> None:
        """`matrices` are dense, and laid out as the problem says. Raises Unsupported if no variant fits."""
        reason = f"it has none for {problem.dtype}"
        for rank in range(len(self.variants(problem.op, problem.dtype))):
            recipe = self._recipe(problem, rank)
            if isinstance(recipe, str):
                reason = recipe
                continue
            try:
                return self._execute(recipe, matrices)
            except Unsupported as error:
                reason = str(error)
        raise Unsupported(f"no kernel on {self.device.id} takes {problem.shape_text}: {reason}")

    @abstractmethod
    def _execute(self, recipe: Recipe, matrices: Mapping[str, Any]) -> None: ...

    def _current(self) -> AbstractContextManager[Any]:
        return nullcontext()

    def _variants(self, op: str, dtype: str) -> list[Variant]:
        return fastest_first(_catalog(), self.device, op, dtype)

    def _make_recipe(self, problem: Problem, rank: int) -> Recipe | str:
        """Or the reason why there is none."""
        variant = for_shape(self.variants(problem.op, problem.dtype), problem)[rank]
        try:
            params = variant.default_params(problem, self.device)
            return make_recipe(variant, problem, self.device, params, self._threads)
        except Unsupported as error:
            return str(error)

    def _bind(self, recipe: Recipe, regions: Mapping[str, Region]) -> Launch:
        def builds() -> str:
            return repr([(each.source, each.defines) for each in recipe.passes])

        if not self._unbuildable or builds() not in self._unbuildable:
            try:
                return self._session.bind(recipe.passes, regions)
            except BuildError as error:
                self._unbuildable[builds()] = str(error)
                warnings.warn(f"a kernel does not build here, so a slower one runs: {error}", stacklevel=2)
        raise Unsupported(self._unbuildable[builds()])


class HostRunner(Runner):
    """C kernels, on the NumPy arrays' own memory."""

    def _execute(self, recipe: Recipe, matrices: Mapping[str, Any]) -> None:
        memories = {name: _bytes_of(matrix) for name, matrix in matrices.items()}
        memories |= {each.name: self._session.allocate(each.size_bytes) for each in recipe.scratch}
        self._bind(recipe, {name: Region(memory, 0, memory.size) for name, memory in memories.items()}).run()


class CupyRunner(Runner):
    """CUDA kernels, on the CuPy arrays' own memory and the current stream. Nothing here waits for the GPU."""

    def __init__(self, device: Device) -> None:
        super().__init__(device)
        # A loop gets the same addresses from the pool again and again, and the GPU idles while we bind.
        self._launches: dict[tuple[int, ...], tuple[Recipe, Any]] = {}

    def _execute(self, recipe: Recipe, matrices: Mapping[str, Any]) -> None:
        cuda = load_cupy().cuda
        regions = {name: Region(matrix.data, 0, matrix.nbytes) for name, matrix in matrices.items()}
        # The pool hands a freed block only to later work on the same stream, so scratch may go back at once.
        regions |= {x.name: Region(cuda.alloc(x.size_bytes), 0, x.size_bytes) for x in recipe.scratch}
        stream = cuda.get_current_stream().ptr
        key = (id(recipe), stream, *(region.memory.ptr for region in regions.values()))
        if (bound := self._launches.get(key)) is None:
            if len(self._launches) >= _REMEMBERED_LAUNCHES:
                self._launches.clear()
            launch: Any = self._bind(recipe, regions)
            bound = self._launches[key] = recipe, launch  # the recipe is held, so its id stays its own
        bound[1].enqueue(stream)


class CopyingRunner(Runner):
    """Any other device: NumPy arrays are copied to it, and the result back."""

    def __init__(self, device: Device) -> None:
        self._lock = threading.Lock()  # a session has one queue
        super().__init__(device)

    @contextmanager
    def _current(self) -> Iterator[None]:
        is_cuda = self.device.backend == "cuda"
        with self._lock, load_cupy().cuda.Device(self.device.index) if is_cuda else nullcontext():
            yield

    def _execute(self, recipe: Recipe, matrices: Mapping[str, Any]) -> None:
        session, problem, device = self._session, recipe.problem, self.device
        sizes = {name: matrix.nbytes for name, matrix in matrices.items()}
        sizes |= {each.name: each.size_bytes for each in recipe.scratch}
        if max(sizes.values()) > device.max_buffer_bytes or sum(sizes.values()) > device.memory_bytes:
            raise Unsupported(
                f"it needs {sum(sizes.values()):,} bytes, {max(sizes.values()):,} in one buffer; "
                f"the device has {device.memory_bytes:,} and {device.max_buffer_bytes:,}"
            )
        with self._current(), ExitStack() as cleanup:
            regions = {}
            for name, size_bytes in sizes.items():
                regions[name] = Region(session.allocate(size_bytes), 0, size_bytes)
                cleanup.callback(session.free, regions[name].memory)
            launch = self._bind(recipe, regions)
            cleanup.callback(launch.close)
            for name in problem.inputs:
                session.upload(regions[name], _bytes_of(matrices[name]))
            launch.run()
            session.download(regions[problem.output.name], _bytes_of(matrices[problem.output.name]))


def _bytes_of(dense: np.ndarray) -> np.ndarray:
    return dense.ravel(order="A").view(np.uint8)


def _threads() -> int:
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return int(asked) if asked.isdecimal() and int(asked) > 0 else usable_cores()
