"""The kinds of numbers that fill a generated matrix."""

from dataclasses import dataclass

from matmark.dtypes import DTYPES


@dataclass(frozen=True)
class Values:
    kind: str  # uniform, integers, normal, lognormal, sparse, or full: every bit pattern
    # Or the one number of a kind: lognormal's deviation, sparse's share of non-zeros, or the modulus of extremes.
    low: int | float = 0
    high: int | float = 0

    def __str__(self) -> str:
        if self.kind in ("uniform", "integers"):
            return f"{self.kind}({self.low}, {self.high})"
        return f"{self.kind}({self.low})" if self.kind in ("lognormal", "sparse") else self.kind


def default_values(dtype: str) -> Values:
    return Values("full") if DTYPES[dtype].is_integer else Values("uniform", -1, 1)
