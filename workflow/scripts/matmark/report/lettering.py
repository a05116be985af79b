"""Fitting text and ticks into a known space, so that no label meets another. Lengths are in inches."""

import math
from collections.abc import Sequence
from functools import cache

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator

from matmark.report.fonts import FAMILIES, load_fonts
from matmark.report.style import FONT_PT
from matmark.text import one_line
from matmark.units import with_prefix

LINE = FONT_PT * 1.3 / 72
GAP = 0.05
_FINE_STEPS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8)


@cache
def _advance(character: str, weight: str) -> float:
    def width_pt(text: str) -> float:
        font = FontProperties(family=FAMILIES, size=FONT_PT, weight=weight)
        return float(text_to_path.get_text_width_height_descent(text, font, ismath=False)[0])

    load_fonts()
    return (width_pt(f"|{character}|") - width_pt("||")) / 72


def width(text: str, weight: str = "normal") -> float:
    return sum(_advance(character, weight) for character in text)


def fit(text: str, room: float, weight: str = "normal") -> str:
    """Cuts from the middle, since long names tend to differ at their ends."""
    text = one_line(text)
    shown, keep = text, min(len(text), 200) // 2
    while width(shown, weight) > room and keep > 0:
        shown = f"{text[:keep]}…{text[-keep:]}"
        keep -= 1
    return shown


def wrap(text: str, room: float, weight: str = "normal") -> list[str]:
    """On two lines at most."""
    words = one_line(text).split()
    count = len(words)
    while count > 1 and width(" ".join(words[:count]), weight) > room:
        count -= 1
    return [fit(" ".join(part), room, weight) for part in (words[:count], words[count:]) if part]


def number_text(value: float) -> str:
    """For a tick. Large numbers get a prefix, and small ones an exponent."""
    if 0 < value < 0.00099:
        return f"{value:.1e}".replace(".0", "").replace("e-0", "e-")
    return with_prefix(value, "").replace(" ", "") if value >= 1e4 else f"{value:.4g}"


def linear_ticks(low: float, high: float, most: int, are_whole: bool = False) -> list[float]:
    """Round numbers at even steps. The first and the last may lie outside."""
    return list(MaxNLocator(most, steps=[1, 2, 5, 10], integer=are_whole).tick_values(low, high))


def log_ticks(low: float, high: float, most: int) -> tuple[list[float], tuple[float, float]]:
    """Round numbers, at least two of them, and limits for the axis that leave the marks some room."""
    margin = max(high / low, 2) ** 0.06
    low, high = low / margin, high * margin
    decades = range(math.floor(math.log10(low)) - 1, math.ceil(math.log10(high)) + 2)
    for steps in (_FINE_STEPS, (1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)):
        grid = [step * 10.0**decade for decade in decades for step in steps]
        ticks = [tick for tick in grid if low <= tick <= high]
        if len(ticks) < 2:
            ticks = [max(t for t in grid if t < low), *ticks, min(t for t in grid if t > high)]
        if len(ticks) <= most:
            break
    stride = math.ceil(len(ticks) / most)
    with_parity = ticks[ticks.index(1) % stride :: stride] if 1 in ticks else []
    ticks = with_parity if len(with_parity) > 1 else ticks[::stride]
    return ticks, (min(low, ticks[0]), max(high, ticks[-1]))


def thinned(positions: Sequence[float], labels: Sequence[str]) -> list[str]:
    """Blanks each label that would touch the last one kept. The positions ascend."""
    kept, edge = [], -math.inf
    for position, label in zip(positions, labels, strict=True):
        fits = position - width(label) / 2 >= edge + GAP
        kept.append(label if fits else "")
        edge = position + width(label) / 2 if fits else edge
    return kept
