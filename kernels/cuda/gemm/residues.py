"""The passes of `residues`. For each block: split A and B, multiply, join. float64 has a guard around them."""

import math
from dataclasses import dataclass

import numpy as np

from matmark.catalog.launch import Argument, Buffer, Call, Pass, ceil_div, round_up

from . import matvec, tensor_double
from .blocks import SLAB_DEPTH, Block, Sides, Window, blocks, choose_sides
from .moduli import (
    DEEPEST,
    join_weights,
    largest_sum,
    moduli_for,
    modulus_record,
    residue_table,
    weight_words,
)
from .one_plane import ONE_PLANE, byte_product
from .splitting import Target, starting_early
from .tensor_launch import Source, choose_tiling, main_passes

_SPLIT_LINES = 8
_NOTHING = np.uint64(0)  # for a pointer that the dtype does not use


@dataclass(frozen=True)
class Planes:
    """The residues of a block: one plane for each modulus, or seven."""

    moduli: tuple[int, ...]
    per_modulus: int
    lines: dict[str, int]  # of A and of B
    slabs: int

    @property
    def count(self) -> int:
        return len(self.moduli) * self.per_modulus

    @property
    def sizes_bytes(self) -> dict[str, int]:
        operands = {name: self.count * lines * self.slabs * SLAB_DEPTH for name, lines in self.lines.items()}
        return operands | {"c": self.count * math.prod(self.lines.values())}


@dataclass(frozen=True)
class Guard:
    """What float64 needs beside its residues."""

    angles: Argument = _NOTHING
    a_units: Argument = _NOTHING
    b_units: Argument = _NOTHING


def passes(call: Call) -> list[Pass]:
    if tensor_double.has_small_matvec(call) and not call.problem.modulus:
        return matvec.passes(call)
    if call.problem.dtype != "float64":
        first, *later = _exact_passes(call, Guard())
    else:
        m, n = call.problem.m, call.problem.n
        guard = Guard(
            call.scratch("guard", 8), call.scratch("a_units", 8 * m), call.scratch("b_units", 8 * n)
        )
        first, *later = [
            *_guard_passes(call, guard),
            *_exact_passes(call, guard),
            tensor_double.fallback_pass(call, guard.angles),
        ]
    return [first, *(starting_early(call, each) for each in later)]


def _exact_passes(call: Call, guard: Guard) -> list[Pass]:
    sides = choose_sides(call, lambda sides: sum(_planes(call, sides).sizes_bytes.values()), DEEPEST)
    planes = _planes(call, sides)
    scratch = {name: call.scratch(f"residues_{name}", size) for name, size in planes.sizes_bytes.items()}
    multiply = _multiply_pass(call, planes, scratch, guard)
    result = []
    for block in blocks(call, sides):
        result += [_split_pass(call, planes, window, scratch[window.name], guard) for window in block.fresh]
        result += [multiply, _join_pass(block, planes, scratch["c"], guard)]
    return result


def _planes(call: Call, sides: Sides) -> Planes:
    halves, per_modulus = (2, 7) if call.params["STRASSEN"] else (1, 1)
    lines = {"a": round_up(ceil_div(sides.m, halves), 32), "b": round_up(ceil_div(sides.n, halves), 32)}
    return Planes(
        moduli_for(call.problem, sides.k), per_modulus, lines, ceil_div(sides.k, halves * SLAB_DEPTH)
    )


def _split_pass(call: Call, planes: Planes, window: Window, packed: Buffer, guard: Guard) -> Pass:
    problem, lines, is_a = call.problem, planes.lines[window.name], window.name == "a"
    table = residue_table(planes.moduli, 1 << 8 * problem.output.element.itemsize - 1, with_inverses=is_a)
    return call.kernel(
        "exact/split_residues.cu",
        "split",
        args=[
            *(window.name, window.argument, packed, lines, planes.slabs, len(planes.moduli), table),
            *(
                modulus_record(problem, problem.modulus // 2),
                guard.a_units if is_a else guard.b_units,
                guard.angles,
            ),
        ],
        block=[32 * _SPLIT_LINES],
        grid=[lines // _SPLIT_LINES, planes.slabs],
        defines=window.defines,
    )


def _multiply_pass(call: Call, planes: Planes, scratch: dict[str, Buffer], guard: Guard) -> Pass:
    slabs = planes.count * planes.slabs
    product = byte_product(
        call, planes.lines["a"], planes.lines["b"], slabs * SLAB_DEPTH, SPLITS=planes.count
    )
    a, b = (Source(scratch[name], planes.lines[name], slabs, is_packed=True) for name in "ab")
    (only,) = main_passes(
        product,
        "residues.cu",
        ONE_PLANE,
        a,
        b,
        choose_tiling(product, ONE_PLANE, b),
        [planes.per_modulus, residue_table(planes.moduli), guard.angles],
        {"IS_GUARDED": call.problem.dtype == "float64", "SPLITS": 0},
        Target(np.uint32(1), np.uint32(0), scratch["c"], []),
    )
    return only


def _join_pass(block: Block, planes: Planes, products: Buffer, guard: Guard) -> Pass:
    call, problem, rows, columns = block.call, block.call.problem, planes.lines["a"], planes.lines["b"]
    return call.kernel(
        "exact/join_residues.cu",
        "join",
        args=[
            *(products, rows, columns, block.argument, "c", join_weights(problem, planes.moduli)),
            *(modulus_record(problem, 0), "alpha", "beta", guard.a_units, guard.b_units, guard.angles),
        ],
        block=[128, 4 if call.params["STRASSEN"] else 1],
        grid=[rows // 16 * (columns // 32)],
        defines={"MODULI": len(planes.moduli), "WEIGHT_WORDS": weight_words(problem)},
    )


def _guard_passes(call: Call, guard: Guard) -> list[Pass]:
    problem = call.problem
    a, b, _ = problem.operands.values()
    a_blocks = ceil_div(problem.m, 32 if a.column_major else 8)
    b_blocks = ceil_div(problem.n, 8 if b.column_major else 32)
    parts = min(ceil_div(problem.k, 256), max(8, 16 * call.device.compute_units // (a_blocks + b_blocks)))
    norms = call.scratch("norms", 16 * parts * (problem.m + problem.n))
    # By Cauchy and Schwarz, no sum then passes the largest. The margin is for the rounding of norms and elements.
    longest = np.float64(0.999 * math.sqrt(largest_sum(moduli_for(problem, problem.k))))
    sum_parts = call.kernel(
        "exact/line_norms.cu",
        "sum_parts",
        args=["m", "n", "k", "a", "b", a_blocks, norms, guard.angles],
        block=[256],
        grid=[a_blocks + b_blocks, parts],
    )
    choose_units = call.kernel(
        "exact/line_norms.cu",
        "choose_units",
        args=["m", "n", "k", norms, parts, longest, guard.a_units, guard.b_units, guard.angles],
        block=[256],
        grid=[ceil_div(max(problem.m, problem.n), 256), 2],
    )
    return [sum_parts, choose_units]
