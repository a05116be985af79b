"""Ways to change every input of a problem so that its result changes in a known way, without any rounding."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum


class Change(IntEnum):
    """What happens along an axis. backends/between_launches.h knows these by number."""

    NONE = 0
    FLIP_SIGN = 1  # of some lines: the highest bit of their elements
    NEGATE = 2  # some lines, in integers that wrap
    ROTATE = 3  # all lines, by some number of places


@dataclass(frozen=True)
class Symmetry:
    """Each axis gets a random change, which every matrix that has the axis undergoes alike."""

    change: Change
    inputs: Mapping[str, str]  # the axes of each input's rows and columns, as "mk"
    output: str


NO_SYMMETRY = Symmetry(Change.NONE, {}, "mn")
