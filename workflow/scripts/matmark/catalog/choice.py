"""What to run for a problem. The ladder ranks the kernels; this weighs the ways to put a call to them."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

from msgspec import UNSET

from matmark.catalog.descriptors import load_catalog
from matmark.catalog.device import Device
from matmark.catalog.ladder import fastest_first, rungs_below
from matmark.catalog.recipe import MAX_ELEMENTS, Recipe, make_recipe
from matmark.catalog.tuning_cache import Winner, read_winner, tuning_dir, winner_file
from matmark.catalog.variant import Variant
from matmark.dtypes import DTYPES
from matmark.errors import BuildError, Unsupported
from matmark.ops.base import Problem

_SMALLEST_FLOAT_SIDE = 1024
_WIDEST_THIN_SIDE = 128  # up to which each of our threads takes a part of the product alone
_LONG_SUM = 16  # times the longer side of C
_TERMS_THAT_REPAY_A_CALL = 2**24  # about 0.4 ms on one core
_LONG_STACK = 8  # matrices
_UNCACHED_BYTES = 32 << 20
_FEWEST_INTEGER_OPERATIONS = 2 * 48**3  # NumPy's plain loop ends these before a kernel has begun
_SMALLEST_SIDE_TO_WIDEN = 128  # a thinner product takes no longer than the wider copies would
_LEAST_WORK_TO_LOOP = 1e9  # less takes no longer than a launch of its own
_WHOLE_TILES = 256  # pieces of a multiple of this also keep their operands aligned
CUDA_ALIGNMENT_BYTES = 256  # what cudaMalloc promises, and so what kernels assume
_catalog = cache(load_catalog)


def recipe_of(variant: Variant, problem: Problem, device: Device, threads: int = 1) -> Recipe:
    return make_recipe(variant, problem, device, variant.default_params(problem, device), threads)


def numpy_is_faster(problem: Problem, needs_copy: bool = False) -> bool:
    """Than our kernels on the CPU. With `needs_copy`, the larger operand is a view that only NumPy can read."""
    if not problem.is_product or problem.modulus:
        return False
    if not DTYPES[problem.dtype].is_integer:
        if needs_copy and min(problem.m, problem.n) <= _WIDEST_THIN_SIDE:  # it would outlast the product
            return True
        is_small = min(problem.m, problem.n, problem.k) < _SMALLEST_FLOAT_SIDE
        return is_small and not (_is_awkward_for_blas(problem) or _is_long_stack(problem))
    return problem.work < _FEWEST_INTEGER_OPERATIONS


def _is_long_stack(problem: Problem) -> bool:
    """NumPy calls BLAS for one matrix after another, while each of our threads takes whole matrices."""
    return problem.batch >= _LONG_STACK and problem.work >= 2 * _TERMS_THAT_REPAY_A_CALL


def _is_awkward_for_blas(problem: Problem) -> bool:
    """BLAS pays two costs on a thin product that ours avoids, and either may outweigh our dearer call.

    It shares out C alone, so a long sum leaves its threads idle. And it packs the large operand for a few uses,
    which takes as long as the product once that operand has outgrown the caches.
    """
    narrow, wide = sorted((problem.m, problem.n))
    if not 1 < narrow <= _WIDEST_THIN_SIDE:
        return False
    idles = problem.k >= _LONG_SUM * wide and narrow * wide * problem.k >= _TERMS_THAT_REPAY_A_CALL
    return idles or wide * problem.k * DTYPES[problem.dtype_wide].element.itemsize >= _UNCACHED_BYTES


def widenings(problem: Problem) -> list[Problem]:
    """The product as it is, then with a wide C, and then with wide operands too."""
    wide_c = replace(problem, narrow_c=UNSET)
    return list(dict.fromkeys([problem, wide_c, replace(wide_c, dtype=problem.dtype_wide, dtype_b="")]))


class Choice:
    """For the planning of one call. It keeps its recipes, since a launcher may weigh hundreds of tilings."""

    def __init__(self, device: Device, accuracy: str | None = None, alignment_bytes: int = 1) -> None:
        """A piece of an operand must begin at a multiple of `alignment_bytes`."""
        self._device, self.accuracy, self._alignment_bytes = device, accuracy, alignment_bytes
        self._recipes: dict[tuple[str, Problem, int], Recipe] = {}

    def candidates(self, problem: Problem, threads: int) -> Iterator[tuple[Variant, dict[str, int]]]:
        """In the order in which to try them, each with its tuned params if it has any."""
        if tuning_dir().is_dir():
            yield from self._tuned(problem, threads)
        yield from ((each, {}) for each in self._ranked(problem))

    def first_to_run(self, problem: Problem, threads: int) -> tuple[Variant, dict[str, int]]:
        """If no candidate takes the problem, the first, whose recipe then says why."""
        candidates = list(self.candidates(problem, threads))
        for variant, tuned in candidates:
            with suppress(Unsupported, BuildError):
                self.recipe(variant, tuned, problem, threads)
                return variant, tuned
        return candidates[0]

    def recipe(self, variant: Variant, tuned: Mapping[str, int], problem: Problem, threads: int) -> Recipe:
        if tuned:
            return make_recipe(variant, problem, self._device, tuned, threads)
        if (key := (variant.name, problem, threads)) not in self._recipes:
            self._recipes[key] = recipe_of(variant, problem, self._device, threads)
        return self._recipes[key]

    def narrowest_that_pays(self, problems: Sequence[Problem]) -> int:
        """A matrix is widened where no kernel takes it as it is, or where that reaches a higher rung."""
        for index, problem in enumerate(problems[:-1]):
            if narrow := self._reached_by(problem):
                is_thin = min(problem.m, problem.n) < _SMALLEST_SIDE_TO_WIDEN
                if is_thin or not any(self._reaches_above(each, narrow) for each in problems[index + 1 :]):
                    return index
        return len(problems) - 1

    def pieces_that_pay(self, problem: Problem) -> list[tuple[Problem, list[int]]]:
        """Parts of a batch, or bands of rows, if they reach a higher rung. Each has its operands' offsets in bytes."""
        operands = list(problem.operands.values())
        if problem.batch > 1:
            axis, is_cut = "batch", [True] * len(operands)
        elif problem.is_product and problem.layout[::2] == "rr":
            axis, is_cut = "m", [True, False, True]
        else:
            return []
        length = getattr(problem, axis)
        step = MAX_ELEMENTS * length // max(each.elements for each in itertools.compress(operands, is_cut))
        step = max(1, step - step % _WHOLE_TILES)
        if axis == "batch" and problem.work >= _LEAST_WORK_TO_LOOP * length:
            step = 1

        def piece(size: int) -> Problem:
            return replace(problem, batch=size) if axis == "batch" else replace(problem, m=size)

        if step >= length:
            return []
        whole = self._first_that_applies(problem)
        if whole and not _is_above(self._first_that_applies(piece(step)), whole):
            return []
        strides = [each.size_bytes // length * cut for each, cut in zip(operands, is_cut, strict=True)]
        pieces = [
            (piece(min(step, length - at)), [at * each for each in strides]) for at in range(0, length, step)
        ]
        return [] if any(at % self._alignment_bytes for _, offsets in pieces for at in offsets) else pieces

    def _ranked(self, problem: Problem) -> list[Variant]:
        is_plain = self.accuracy == "ieee" and not DTYPES[problem.dtype].is_integer
        ranked = fastest_first(_catalog(), self._device, problem, self.accuracy)
        return [each for each in ranked if not (is_plain and each.engine == "matrix")]

    def _tuned(self, problem: Problem, threads: int) -> Iterator[tuple[Variant, dict[str, int]]]:
        """If the ladder's choice has been tuned: that, or a variant that was faster on the same shape."""
        first = self._first_that_applies(problem)
        if not first or not (own := self._winner(first, problem, threads)):
            return
        best, best_s = (first, own.params), own.median_s
        for variant in (each for each in self._ranked(problem) if each is not first):
            other = self._winner(variant, problem, threads)
            if other and other.median_s and best_s and other.shape == own.shape and other.median_s < best_s:
                best, best_s = (variant, other.params), other.median_s
        yield best

    def _winner(self, variant: Variant, problem: Problem, threads: int) -> Winner | None:
        with suppress(Unsupported, BuildError):
            if variant.tuning:
                defaults = variant.default_params(problem, self._device)
                untuned = {name: value for name, value in defaults.items() if name not in variant.tuning}
                recipe = self.recipe(variant, {}, problem, threads)
                return read_winner(winner_file(variant, recipe, self._device, threads, untuned))
        return None

    def _reaches_above(self, problem: Problem, other: Variant) -> bool:
        could = any(_is_above(each, other) for each in self._ranked(problem))  # which needs no recipe
        return could and _is_above(self._reached_by(problem), other)

    def _reached_by(self, problem: Problem) -> Variant | None:
        pieces = self.pieces_that_pay(problem)
        return self._first_that_applies(pieces[0][0] if pieces else problem)

    def _first_that_applies(self, problem: Problem) -> Variant | None:
        for variant in self._ranked(problem):
            with suppress(Unsupported, BuildError):
                self.recipe(variant, {}, problem, 1)
                return variant
        return None


def _is_above(variant: Variant | None, other: Variant) -> bool:
    return variant is not None and other in rungs_below(variant, _catalog())
