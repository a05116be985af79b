"""Exact integer products from float64 BLAS: the integer reference, and the peer `numpy_limbs`.

Each operand is cut into limbs so short that their products add up without rounding.
"""

import operator
from functools import reduce
from itertools import product

import numpy as np

from matmark.ops.blocks import spans
from matmark.ops.modular import shift_and_add
from matmark.rounding import ceil_div

# By the bytes of the result: the bits of a limb, and the most terms whose sum stays within 2^53.
# Two sums of 16-bit limbs stay within it together.
_LIMBS = {4: (16, 1 << 20), 8: (22, 1 << 11)}
_BESIDE_BYTES = (32, 1 << 13)  # a word that is multiplied by a byte need not be cut
_UNEVEN_BITS, _UNEVEN_DEPTH = 11, 1 << 12  # with its sign, such a limb times a word is at most 2^41


def exact_product(a: np.ndarray, b: np.ndarray, result: np.dtype, modulus: int = 0) -> np.ndarray:
    """a·b in an unsigned type, modulo `modulus` or else wrapping. Both may be stacks."""
    if _are_wrapping_words(a.itemsize, b.itemsize, result.itemsize, bool(modulus)):
        return _word_product(a.view(np.int32), b.view(np.int32)).view(result)
    bits, depth = _cut_for(a.itemsize, b.itemsize, result.itemsize)
    total = np.zeros((*a.shape[:-1], b.shape[-1]), np.uint64 if modulus else result)
    for terms in spans(a.shape[-1], depth):
        a_limbs, b_limbs = _limbs(a[..., terms], bits), _limbs(b[..., terms, :], bits)
        places = range(len(a_limbs) + len(b_limbs) - 1)
        if modulus:
            part = np.zeros_like(total)
            for place in reversed(places):
                part = shift_and_add(part, bits, _place_sum(a_limbs, b_limbs, place, bits), 1, modulus)
            total = shift_and_add(total, 0, part, 1, modulus)
        else:
            for place in (each for each in places if bits * each < 8 * result.itemsize):
                total += _place_sum(a_limbs, b_limbs, place, bits).astype(result) << result.type(bits * place)
    return total.astype(result, copy=False)


def limb_products(a_bytes: int, b_bytes: int, result_bytes: int, is_modular: bool) -> int:
    """How many float64 products `exact_product` takes, by the bytes of an element."""
    if _are_wrapping_words(a_bytes, b_bytes, result_bytes, is_modular):
        return 2
    bits, _ = _cut_for(a_bytes, b_bytes, result_bytes)
    pairs = product(*(range(ceil_div(8 * each, bits)) for each in (a_bytes, b_bytes)))
    return sum(is_modular or bits * (i + j) < 8 * result_bytes for i, j in pairs)


def _are_wrapping_words(a_bytes: int, b_bytes: int, result_bytes: int, is_modular: bool) -> bool:
    return a_bytes == b_bytes == result_bytes == 4 and not is_modular


def _word_product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Two products, where equal limbs take three: A's 21 high bits need only B's 21 low ones, as the rest wraps."""

    def wrapped(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return (left.astype(np.float64) @ right.astype(np.float64)).astype(np.int64).astype(np.int32)

    def lowest(words: np.ndarray, bits: int) -> np.ndarray:
        return words << (32 - bits) >> (32 - bits)

    total = np.zeros((*a.shape[:-1], b.shape[-1]), np.int32)
    for terms in spans(a.shape[-1], _UNEVEN_DEPTH):
        left, right = a[..., terms], b[..., terms, :]
        low = lowest(left, _UNEVEN_BITS)
        total += wrapped(low, right)
        total += wrapped((left - low) >> _UNEVEN_BITS, lowest(right, 32 - _UNEVEN_BITS)) << _UNEVEN_BITS
    return total


def _cut_for(a_bytes: int, b_bytes: int, result_bytes: int) -> tuple[int, int]:
    return _BESIDE_BYTES if result_bytes == 4 and 1 in (a_bytes, b_bytes) else _LIMBS[result_bytes]


def _place_sum(a_limbs: list[np.ndarray], b_limbs: list[np.ndarray], place: int, bits: int) -> np.ndarray:
    """The products of the limbs whose places add up to this one, as int64."""
    products = (
        each @ b_limbs[place - at] for at, each in enumerate(a_limbs) if 0 <= place - at < len(b_limbs)
    )
    exact = products if bits == 16 else (each.astype(np.int64) for each in products)
    return reduce(operator.iadd, exact).astype(np.int64, copy=False)


def _limbs(matrix: np.ndarray, bits: int) -> list[np.ndarray]:
    """The lowest first."""
    rest, limbs = matrix, []
    for _ in range((8 * matrix.itemsize - 1) // bits):
        limb, rest = rest & ((1 << bits) - 1), rest >> bits
        if bits > 16:  # signed limbs allow four times as many terms
            carry = limb >> (bits - 1)
            limb, rest = limb.astype(np.int64) - (carry.astype(np.int64) << bits), rest + carry
        limbs.append(limb.astype(np.float64))
    return [*limbs, rest.astype(np.float64)]
