"""What to run for a problem. The ladder ranks the kernels; this weighs the ways to put a call to them."""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

from matmark.catalog.descriptors import load_catalog
from matmark.catalog.device import Device
from matmark.catalog.ladder import fastest_first, rungs_below
from matmark.catalog.recipe import MAX_ELEMENTS, Recipe, make_recipe
from matmark.catalog.variant import Variant
from matmark.errors import BuildError, Unsupported
from matmark.ops.base import Problem

_SMALLEST_FLOAT_SIDE = 1024
_FEWEST_INTEGER_OPERATIONS = 2 * 48**3  # NumPy's plain loop ends these before a kernel has begun
_SMALLEST_SIDE_TO_WIDEN = 128  # a thinner product takes no longer than the wider copies would
_LEAST_WORK_TO_LOOP = 1e9  # less takes no longer than a launch of its own
_WHOLE_TILES = 256  # pieces of a multiple of this also keep their operands aligned
_catalog = cache(load_catalog)


def variants_for(problem: Problem, device: Device, accuracy: str | None) -> list[Variant]:
    is_plain = accuracy == "ieee" and problem.output.element.kind == "f"
    ranked = fastest_first(_catalog(), device, problem, accuracy)
    return [each for each in ranked if not (is_plain and each.engine == "matrix")]


def recipe_of(variant: Variant, problem: Problem, device: Device, threads: int = 1) -> Recipe:
    return make_recipe(variant, problem, device, variant.default_params(problem, device), threads)


def numpy_is_faster(problem: Problem) -> bool:
    """Than our kernels on the CPU."""
    if not problem.is_product or problem.modulus:
        return False
    if problem.output.element.kind == "f":
        return min(problem.m, problem.n, problem.k) < _SMALLEST_FLOAT_SIDE
    return problem.work < _FEWEST_INTEGER_OPERATIONS


def narrowest_that_pays(problems: Sequence[Problem], device: Device, accuracy: str | None) -> int:
    """Operands are widened where no kernel takes them as they are, or where that reaches a higher rung."""
    for index, problem in enumerate(problems[:-1]):
        if narrow := _reached_by(problem, device, accuracy):
            is_thin = min(problem.m, problem.n) < _SMALLEST_SIDE_TO_WIDEN
            if is_thin or not _is_above(_reached_by(problems[-1], device, accuracy), narrow):
                return index
    return len(problems) - 1


def pieces_that_pay(
    problem: Problem, device: Device, accuracy: str | None
) -> list[tuple[Problem, list[int]]]:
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
    whole = first_that_applies(problem, device, accuracy)
    if whole and not _is_above(first_that_applies(piece(step), device, accuracy), whole):
        return []
    strides = [each.size_bytes // length * cut for each, cut in zip(operands, is_cut, strict=True)]
    return [(piece(min(step, length - at)), [at * each for each in strides]) for at in range(0, length, step)]


def _reached_by(problem: Problem, device: Device, accuracy: str | None) -> Variant | None:
    pieces = pieces_that_pay(problem, device, accuracy)
    return first_that_applies(pieces[0][0] if pieces else problem, device, accuracy)


def first_that_applies(problem: Problem, device: Device, accuracy: str | None) -> Variant | None:
    for variant in variants_for(problem, device, accuracy):
        with suppress(Unsupported, BuildError):
            recipe_of(variant, problem, device)
            return variant
    return None


def _is_above(variant: Variant | None, other: Variant) -> bool:
    return variant is not None and other in rungs_below(variant, _catalog())
