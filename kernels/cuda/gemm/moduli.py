"""The numbers behind exact products: the choice of moduli, and the tables that the kernels take by value."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from matmark.problems.case import Problem

from .blocks import record

# The largest coprime numbers whose residues fit a byte. All of them serve 64-bit operands up to DEEPEST.
MODULI = (256, 255, 253, 251, 247, 241, 239, 233, 229, 227, 223, 217, 211, 199, 197, 193, 191, 181, 179)
DEEPEST = 1 << 16  # a sum of more products of bytes could pass 2^32
_FLOAT64_MODULI = MODULI[:14]  # with one fewer, the error is several times that of float64's own arithmetic
_FRACTION_BITS = 24  # of each term of the join's quotient, which is then off by less than 0.001


def moduli_for(problem: Problem, depth: int) -> tuple[int, ...]:
    """The fewest that tell apart all sums of `depth` products of centred elements."""
    if problem.dtype == "float64":
        return _FLOAT64_MODULI
    if ring_of(problem) <= 256:
        return (ring_of(problem),)
    largest = depth * (ring_of(problem) // 2) ** 2
    return next(MODULI[:i] for i in range(1, len(MODULI) + 1) if largest <= largest_sum(MODULI[:i]))


def largest_sum(moduli: Sequence[int]) -> int:
    """Short of half their product, by what the join's quotient may be off."""
    return math.prod(moduli) * 499 // 1000


def ring_of(problem: Problem) -> int:
    """What an integer result is modulo."""
    return problem.modulus or 1 << 8 * problem.output.element.itemsize


def modulus_record(problem: Problem, highest: int) -> np.void:
    """exact/modular.cuh's Modulus."""
    modulus, largest = problem.modulus or 1, (1 << 8 * problem.output.element.itemsize) - 1
    return record("3Qd", modulus, largest // modulus, highest, 1 / modulus)


def residue_table(moduli: Sequence[int], bias: int = 0, with_inverses: bool = False) -> np.void:
    """exact/small_moduli.cuh's SmallModuli, for the residues of x − bias. The join wants A's with inverses."""
    fields: list[float] = []
    for modulus in moduli:
        factor = pow(math.prod(moduli) // modulus, -1, modulus) if with_inverses else 1
        inverse = np.float32(1 / modulus)
        fields += [factor * 256**i % modulus for i in range(8)]
        fields += [-factor * bias % modulus, modulus * ((1 << 20) // modulus)]
        fields += [
            float(inverse if float(inverse) * modulus >= 1 else np.nextafter(inverse, np.float32(1))),
            -modulus,
        ]
    return record("8B2I2f" * len(moduli) + "24x" * (len(MODULI) - len(moduli)), *fields)


def weight_words(problem: Problem) -> int:
    """How many 32-bit words a weight of the join has."""
    return 3 if problem.dtype == "float64" else 1 if ring_of(problem) <= 1 << 32 else 2


def weights_of(problem: Problem, values: Iterable[int], scalar: str) -> list[int]:
    """The words of each value times alpha or beta. float64 leaves the scalar out, and has a fixed point."""
    if problem.dtype == "float64":
        fixed = [(x + (1 << 31)) >> 32 for x in values]
        return [word for x in fixed for word in (x & 0xFFFF, *_words(x >> 16, 2))]
    factor, ring = int(problem.scalar(scalar)), ring_of(problem)
    return [word for x in values for word in _words(x * factor % ring, weight_words(problem))]


def _words(value: int, count: int) -> list[int]:
    return [value >> 32 * i & 0xFFFFFFFF for i in range(count)]


def weights_record(problem: Problem, words: Sequence[int]) -> np.void:
    """Ends with the weights of the four 16-bit pieces of C's old value."""
    words = [*words, *weights_of(problem, (1 << 16 * i for i in range(4)), "beta")]
    return record(f"{len(words)}I", *words)


def join_weights(problem: Problem, moduli: Sequence[int]) -> np.void:
    """exact/join_residues.cu's Weights."""
    product, words = math.prod(moduli), []
    for modulus in moduli:
        words += weights_of(problem, [product // modulus], "alpha")
        words += [round((1 << _FRACTION_BITS) / modulus), modulus * 0x10001]
    return weights_record(problem, [*words, *weights_of(problem, [-product], "alpha")])
