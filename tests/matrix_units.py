"""Models of how matrix units add float16 products to a float32 sum, and of our kernels' arithmetic on them.

A unit aligns a group of products and the sum to the largest of their exponents, drops the bits below a
fixed place, and adds the rest exactly. A product's exponent is the sum of its factors'. The figures for
NVIDIA are those of Microsoft's MMA-Sim, and those for AMD follow issue 12056 of ROCm/rocm-systems.
"""

from dataclasses import dataclass

import numpy as np

_NO_EXPONENT = -300


def _exponents(values, least):
    return np.where(values == 0, _NO_EXPONENT, np.maximum(np.frexp(values)[1] - 1, least))


@dataclass(frozen=True)
class Unit:
    group: int  # products in one addition
    bits: int  # that it keeps below the largest exponent
    rounds: bool = False  # the sum to nearest, and not toward zero
    negates_by_flipping: bool = False  # so a product whose sign is not the sum's grows by a last place

    def add(self, total, a, b):
        """total + a·b, for finite values."""
        a, b = a.T.astype("f8")[:, :, None], b.astype("f8")[:, None, :]
        of_a, of_b = _exponents(a, -14), _exponents(b, -14)
        for start in range(0, len(a), self.group):
            at = slice(start, start + self.group)
            largest = np.maximum((of_a[at] + of_b[at]).max(0), _exponents(total, -126))
            place, products = np.ldexp(1.0, largest - self.bits), a[at] * b[at]
            places = np.trunc(products / place)
            if self.negates_by_flipping:
                places += np.sign(products) * (np.signbit(products) != np.signbit(total))
            exact = (places.sum(0) + np.trunc(total / place)) * place
            total = exact.astype("f4")
            if not self.rounds:
                total = np.where(abs(total) > abs(exact), np.nextafter(total, np.float32(0)), total)
        return total


HOPPER = Unit(16, 25)
AMPERE = Unit(8, 24)  # and Ada
RDNA_3 = Unit(2, 24, rounds=True, negates_by_flipping=True)


def _zeros(a, b):
    return np.zeros((len(a), b.shape[1]), "f4")


def _runs(k, depth):
    return (slice(start, start + depth) for start in range(0, k, depth))


def _split(lines, low_scale):
    """The high and low halves of rows that are scaled to just under 2^15, and the exponents that undo that."""
    exponents = np.frexp(abs(lines).max(1, keepdims=True))[1] - 15
    scaled = np.ldexp(lines, -exponents)
    high = scaled.astype("f2")
    return high, ((scaled - high) * np.float32(low_scale)).astype("f2"), exponents


def in_runs(unit, a, b, depth=None):
    """A product of halves, whose sums leave the unit after `depth` terms. cooperative_half's never do."""
    return sum(unit.add(_zeros(a, b), a[:, at], b[at]) for at in _runs(len(b), depth or len(b)))


def tensor_split(unit, a, b, depth):
    """The cross products stay in the unit to the end."""
    (a_high, a_low, of_a), (b_high, b_low, of_b) = _split(a, 2048), (each.T for each in _split(b.T, 2048))
    cross = _zeros(a, b)
    for at in _runs(len(b), 64):
        cross = unit.add(unit.add(cross, a_high[:, at], b_low[at]), a_low[:, at], b_high[at])
    return np.ldexp(in_runs(unit, a_high, b_high, depth) + cross / 2048, of_a + of_b)


def cooperative_split(unit, a, b, depth, is_direct=False):
    """The direct frame has all three products in one sum, and does not scale the low halves."""
    low_scale = 1 if is_direct else 2048
    a_high, a_low, of_a = _split(a, low_scale)
    b_high, b_low, of_b = (each.T for each in _split(b.T, low_scale))
    total = leading = cross = zeros = _zeros(a, b)
    for at in _runs(len(b), 16):
        cross = unit.add(unit.add(cross, a_high[:, at], b_low[at]), a_low[:, at], b_high[at])
        if is_direct:
            cross = unit.add(cross, a_high[:, at], b_high[at])
        else:
            leading = unit.add(leading, a_high[:, at], b_high[at])
        if at.stop % depth == 0 or at.stop >= len(b):
            total, leading, cross = total + (leading + cross / low_scale), zeros, zeros
    return np.ldexp(total, of_a + of_b)
