"""A case's memory on a device: operands and scratch between guard zones, and the means to reset them."""

import ctypes
import mmap
from collections.abc import Callable, Hashable, Mapping
from functools import cache, cached_property
from typing import Any

import numpy as np

from matmark.backends.base import ALIGNMENT_BYTES, PEEK_BYTES, Launch, Region, Session, with_parts
from matmark.backends.shares import in_shares
from matmark.catalog.launch import Pass
from matmark.catalog.recipe import Recipe
from matmark.measure.function_launch import Functions
from matmark.problems.case import Problem

GUARD_BYTES = 16 * ALIGNMENT_BYTES
# These words are NaN in every float type, so whatever reads them spoils its own result.
_POISON_WORD = 0xFFF5FFAD
_GUARD_WORD = 0xFFF9FF81
_COMPARED_BYTES = 1 << 20
_memcmp = ctypes.CDLL(None).memcmp
_memcmp.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t]


def _pattern(word: int, size_bytes: int) -> np.ndarray:
    return np.full(size_bytes // 4 + 1, word, np.uint32).view(np.uint8)[:size_bytes]


@cache
def _guard_zone(word: int) -> np.ndarray:
    return _pattern(word, GUARD_BYTES)


def untouched_output(problem: Problem, reads_c: bool) -> np.ndarray:
    """What a launch finds in an output that is no input."""
    return problem.output.matrix_of(_pattern(0 if reads_c else _POISON_WORD, problem.output.size_bytes))


def first_difference(one: np.ndarray, other: np.ndarray, threads: int = 1) -> int | None:
    """Of two flat, contiguous arrays of bytes."""

    def search(first: int, end: int) -> int | None:
        # In one call, since many threads that make many would wait for each other at Python's lock.
        if _memcmp(one.ctypes.data + first, other.ctypes.data + first, end - first):
            for start in range(first, end, _COMPARED_BYTES):
                if (differs := one[start:][:_COMPARED_BYTES] != other[start:][:_COMPARED_BYTES]).any():
                    return start + int(differs.argmax())
        return None

    assert one.nbytes == other.nbytes == one.size
    assert one.strides == other.strides == (1,) or one.size < 2
    return next((at for at in in_shares(search, one.size, one.size, threads) if at is not None), None)


class Workspace:
    def __init__(
        self,
        session: Session,
        recipe: Recipe,
        inputs: Mapping[str, np.ndarray],
        functions: Functions | None = None,
        threads: int = 1,
    ) -> None:
        """`threads` are for the host's passes over whole buffers."""
        self._session, self._recipe, self._functions, self._threads = session, recipe, functions, threads
        operands = recipe.problem.operands
        self._images = {name: operands[name].image_of(matrix) for name, matrix in inputs.items()}
        self._output = recipe.problem.output
        self._sizes = {name: operand.size_bytes for name, operand in operands.items()}
        self._sizes |= {buffer.name: buffer.size_bytes for buffer in recipe.scratch}
        self._headers = {name: np.empty(0, np.uint8) for name in self._sizes} | {
            name: np.array([getattr(operand, size) for size in recipe.header], np.uint32).view(np.uint8)
            for name, operand in operands.items()
        }
        self.has_headers = bool(recipe.header)
        self._guarded: dict[str, Any] = {}
        self._spares: dict[str, Region] = {}
        self._launch: Launch | None = None
        self._extra_launches: dict[Hashable, Launch] = {}
        self.uses_library = not recipe.passes

    def __enter__(self) -> "Workspace":
        for name in self._sizes:
            self._guarded[name] = self._allocate(name)
            for guard in self._guards(name):
                self._session.upload(guard, self._guard_pattern(name))
            if self._headers[name].size:
                self._session.upload(self._header(name), self._headers[name])
        self.upload()
        if self._output.name in self._images:
            self._session.copy(
                self.region(self._output.name), self.spare("pristine", self._output.size_bytes)
            )
        return self

    def __exit__(self, error_type: type | None, *_: object) -> None:
        if error_type is None:  # after a fault the device may not answer, and the process ends anyway
            self.unbind()
            for memory in (*self._guarded.values(), *(spare.memory for spare in self._spares.values())):
                self._session.free(memory)

    @property
    def launch(self) -> Launch:
        if self._launch is None:
            recipe, regions = self._recipe, {name: self._with_header(name) for name in self._sizes}
            if recipe.function and self._functions:
                self._launch = self._functions.bind(recipe.function, recipe.problem, regions)
            elif recipe.library and self.uses_library:
                self._launch = self._session.bind_library(recipe.library, recipe.problem, regions)
            else:
                self._launch = self._session.bind(recipe.passes, with_parts(regions, recipe.parts))
        return self._launch

    def extra_launch(self, key: Hashable, plan: Callable[[], Pass]) -> Launch:
        """A pass of the harness's own, on any of the buffers and spares."""
        if key not in self._extra_launches:
            regions = {name: self.region(name) for name in self._sizes} | self._spares
            self._extra_launches[key] = self._session.bind([plan()], regions)
        return self._extra_launches[key]

    def unbind(self) -> None:
        self._session.finish()
        for launch in filter(None, [self._launch, *self._extra_launches.values()]):
            launch.close()
        self._launch, self._extra_launches = None, {}

    def upload(self) -> None:
        for name, image in self._images.items():
            self._session.upload(self.region(name), image)

    @property
    def reset_bytes(self) -> int:
        return self._output.size_bytes + sum(buffer.size_bytes for buffer in self._recipe.scratch)

    def reset(self) -> None:
        """Leaves nothing of the last launch, in the output or in scratch, for the next one to profit by."""
        for name in self._sizes:
            if name not in self._images:
                starts_as_zeros = self._recipe.reads_c and name == self._output.name
                self._fill(self.region(name), 0 if starts_as_zeros else _POISON_WORD)
                self._fill(self._header(name), _POISON_WORD)
            elif name == self._output.name:
                self._session.copy(self.spare("pristine", self._output.size_bytes), self.region(name))

    def flush(self, overwritten: Region) -> None:
        """Leaves no buffer in the cache: by evicting them, or else by overwriting more than it holds."""
        self._session.release_cache()
        regions = [self.region(name) for name in self._sizes]
        if sum(self._sizes.values()) > overwritten.size_bytes or not self._session.evict(regions):
            self._session.fill(overwritten, 0)

    def relocate(self) -> None:
        """Moves every buffer to fresh memory, as another run would find. Any damage moves along."""
        self.unbind()
        for name, old in self._guarded.items():
            whole_bytes = self._whole_bytes(name)
            self._guarded[name] = self._allocate(name)
            self._session.copy(Region(old, 0, whole_bytes), Region(self._guarded[name], 0, whole_bytes))
            self._session.free(old)

    @cached_property
    def host_output(self) -> np.ndarray:
        """Room for the output, with its pages in place. A download would take longer to fault them in than to copy."""
        image = np.empty(self._output.size_bytes, np.uint8)
        in_shares(
            lambda start, end: image[start : end : mmap.PAGESIZE].fill(0),
            image.size,
            image.size,
            self._threads,
        )
        return image

    def download_output(self, into: np.ndarray | None = None) -> np.ndarray:
        image = np.empty(self._output.size_bytes, np.uint8) if into is None else into
        self._session.download(self.region(self._output.name), image)
        return image

    def damage(self) -> str:
        """What the launches have done outside their output, or nothing."""
        for name in self._sizes:
            label = name.upper() if len(name) == 1 else name
            before, after = (
                self.first_change(guard, self._guard_pattern(name)) for guard in self._guards(name)
            )
            if before is not None:
                return f"it wrote {GUARD_BYTES - before:,} bytes before the start of {label}"
            if after is not None:
                return f"it wrote past the end of {label}, from byte {after:,} after it"
            if self.first_change(self._header(name), self._headers[name]) is not None:
                sizes = self._headers[name].view(np.uint32).tolist()
                return f"it did not leave {sizes} in the header of {label}"
            if name in self._images and name != self._output.name:
                changed = self.first_change(self.region(name), self._images[name])
                if changed is not None:
                    element = changed // self._recipe.problem.operands[name].element.itemsize
                    return f"it changed its input {label}, first at element {element:,}"
        return ""

    def first_change(self, region: Region, original: np.ndarray) -> int | None:
        for start in range(0, region.size_bytes, PEEK_BYTES):
            expected = original[start : start + PEEK_BYTES]
            found = self._session.peek(Region(region.memory, region.offset_bytes + start, expected.size))
            if (at := first_difference(found, expected, self._threads)) is not None:
                return start + at
        return None

    def region(self, name: str) -> Region:
        return Region(self._guarded[name], GUARD_BYTES + self._headers[name].size, self._sizes[name])

    def spare(self, name: str, size_bytes: int) -> Region:
        """Memory that the kernel does not know of."""
        if name not in self._spares:
            self._spares[name] = Region(self._session.allocate(size_bytes), 0, size_bytes)
        return self._spares[name]

    def _allocate(self, name: str) -> Any:
        return self._session.allocate(self._whole_bytes(name), self._recipe.managed)

    def _header(self, name: str) -> Region:
        return Region(self._guarded[name], GUARD_BYTES, self._headers[name].size)

    def _with_header(self, name: str) -> Region:
        return Region(self._guarded[name], GUARD_BYTES, self._headers[name].size + self._sizes[name])

    def _whole_bytes(self, name: str) -> int:
        return self._headers[name].size + self._sizes[name] + 2 * GUARD_BYTES

    def _guards(self, name: str) -> list[Region]:
        starts = (0, self._whole_bytes(name) - GUARD_BYTES)
        return [Region(self._guarded[name], at, GUARD_BYTES) for at in starts]

    def _guard_pattern(self, name: str) -> np.ndarray:
        if name == self._recipe.zeros_around:
            return _guard_zone(0)
        # Its own for each buffer, or a copy from one guard zone into another would not show.
        return _guard_zone(_GUARD_WORD + list(self._sizes).index(name))

    def _fill(self, region: Region, word: int) -> None:
        words_bytes, rest_bytes = region.size_bytes // 4 * 4, region.size_bytes % 4
        if words_bytes:
            self._session.fill(Region(region.memory, region.offset_bytes, words_bytes), word)
        if rest_bytes:
            rest = Region(region.memory, region.offset_bytes + words_bytes, rest_bytes)
            self._session.upload(rest, _pattern(word, rest_bytes))
