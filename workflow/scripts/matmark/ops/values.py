"""The kinds of numbers that fill a generated matrix."""

from dataclasses import dataclass

from matmark.dtypes import DTYPES


@dataclass(frozen=True)
class Values:
    kind: str  # uniform, integers, normal, or full: every bit pattern
    low: int | float = 0
    high: int | float = 0

    def __str__(self) -> str:
        if self.kind in ("uniform", "integers"):
            return f"{self.kind}({self.low}, {self.high})"
        return self.kind


def default_values(dtype: str) -> Values:
    return Values("full") if DTYPES[dtype].is_integer else Values("uniform", -1, 1)
