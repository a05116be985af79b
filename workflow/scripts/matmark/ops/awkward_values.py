"""Operands of a product on which a shortcut shows, though it is right on ordinary values."""

from collections.abc import Callable
from dataclasses import dataclass

import ml_dtypes
import numpy as np

from matmark.dtypes import as_bits


@dataclass(frozen=True)
class Pattern:
    # It changes random values in place: floats with magnitudes between ½ and 1, or integers with any bits.
    # It is given A or the transpose of B, which of the two that is, and the modulus.
    impose: Callable[[np.ndarray, bool, int], None]
    description: str
    waived_by: str = ""  # the entry of a descriptor's `assumes` that leaves it out


def _powers_of_two(lines: np.ndarray, count: int, sign: int = 1) -> np.ndarray:
    """1, a very small one and a very large one, in turn. The product of any two is a normal number in C's type."""
    largest = ml_dtypes.finfo(lines.dtype).maxexp
    exponent = largest - 3 if largest < 128 else largest * 2 // 5
    return np.ldexp(1.0, sign * np.resize([0, -exponent, exponent], count)).astype(lines.dtype)


def _scale_lines(lines: np.ndarray, is_a: bool, modulus: int) -> None:
    lines *= _powers_of_two(lines, lines.shape[-2])[:, None]


def _scale_along_k(lines: np.ndarray, is_a: bool, modulus: int) -> None:
    lines *= _powers_of_two(lines, lines.shape[-1], 1 if is_a else -1)


def _add_non_finite(lines: np.ndarray, is_a: bool, modulus: int) -> None:
    """At the ends of lines, where a neighbour's reads would stray. In a batch, at the ends of a matrix too."""
    count = lines.shape[-2]
    lines[..., count // 3, 0], lines[..., count // 2, -1] = np.nan, np.inf
    lines[..., 2 * count // 3, 0], lines[..., 5 * count // 6, -1] = -np.inf, np.nan
    lines[..., count // 6, :] = np.nan  # for strays at any other depth
    if lines.ndim == 3:
        lines[1, 0, 0] = lines[1, -1, -1] = np.nan


def _keep_single_terms(lines: np.ndarray, is_a: bool, modulus: int) -> None:
    if is_a:
        count, k = lines.shape[-2:]
        lines[..., np.arange(k) != np.linspace(k - 1, 0, count).astype(int)[:, None]] = 0


def _keep_extremes(lines: np.ndarray, is_a: bool, modulus: int) -> None:
    """Lines of one extreme give the largest sums. Lines of −1, 0 and 1 give sums at the modulus itself."""
    bits, span = as_bits(lines), 256**lines.itemsize
    wraps_at = modulus or span
    chosen = (wraps_at - 1, 0, 1, span - 1, span // 2, span // 2 - 1, wraps_at // 2, wraps_at)
    extremes = np.array([each % span for each in chosen], bits.dtype)
    picks = bits % len(extremes)
    picks[..., ::2, :] %= 3
    picks[..., : len(extremes), :] = np.arange(len(extremes))[: lines.shape[-2], None]
    bits[:] = extremes[picks]


PATTERNS = {
    "extremes": Pattern(_keep_extremes, "the least and the greatest integers, and those next to any modulus"),
    "scaled_lines": Pattern(
        _scale_lines, "rows and columns of very large and very small magnitude", "unit_range"
    ),
    "scaled_along_k": Pattern(_scale_along_k, "very large factors that meet very small ones", "unit_range"),
    "non_finite": Pattern(
        _add_non_finite, "NaN and Inf that must stay in their own row and column", "finite"
    ),
    "single_terms": Pattern(
        _keep_single_terms, "sums of a single term, which show the precision of a product"
    ),
}
