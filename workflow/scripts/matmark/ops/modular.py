"""Arithmetic on arrays of residues, for any modulus up to 2^64."""

import numpy as np

_STEP_BITS = 22  # the most that one step may shift or multiply by
_SMALL_MODULUS = 1 << 40  # below it, every step's value fits an int64


def shift_and_add(total: np.ndarray, bits: int, term: np.ndarray, factor: int, modulus: int) -> np.ndarray:
    """total·2^bits + term·factor, reduced, as uint64.

    `total` is reduced. So is `term`, or else it is an int64 within ±2^56, with a factor of 1.
    """
    low = (total << np.uint64(bits)) + term.view(np.uint64) * np.uint64(factor)
    if modulus < _SMALL_MODULUS:
        return (low.view(np.int64) % modulus).view(np.uint64)
    # The value's low 64 bits are exact, and floats give the rest: its quotient is within one of theirs.
    estimate = total * float(1 << bits) + term * float(factor)
    quotient = np.floor(estimate / float(modulus))
    rest = low - quotient.astype(np.int64).view(np.uint64) * np.uint64(modulus)
    wraps = np.rint((estimate - quotient * float(modulus) - rest) / 2.0**64)
    rest[wraps < 0] += np.uint64(modulus)
    rest[(wraps > 0) | (rest >= modulus)] -= np.uint64(modulus)
    return rest


def linear_combination(terms: list[tuple[int, np.ndarray]], modulus: int) -> np.ndarray:
    """The sum of each factor times its array of unsigned integers, reduced, as uint64."""
    reduced = [(factor % modulus, array.astype(np.uint64) % np.uint64(modulus)) for factor, array in terms]
    total = np.zeros_like(reduced[0][1])
    for shift in reversed(range(0, max(factor.bit_length() for factor, _ in reduced), _STEP_BITS)):
        for index, (factor, array) in enumerate(reduced):
            digit = (factor >> shift) % (1 << _STEP_BITS)
            total = shift_and_add(total, 0 if index else _STEP_BITS, array, digit, modulus)
    return total
