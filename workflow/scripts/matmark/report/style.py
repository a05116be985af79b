"""Colours, markers and type. The colours are from Okabe and Ito's and Paul Tol's colour-blind-safe sets."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import cycle, repeat
from typing import Any

from matmark.report.charts import Mark
from matmark.results.grouping import series_order
from matmark.results.row import Row
from matmark.statuses import FAILED_STATUSES

FONT_PT = 7.0
GREY = "#555555"
PALE = "#E4E4E4"
HOLLOW: dict[str, Any] = {"markerfacecolor": "none", "markeredgewidth": 0.7, "markersize": 5}

RC: dict[str, Any] = {
    **dict.fromkeys(["font.size", "axes.labelsize", "xtick.labelsize", "ytick.labelsize"], FONT_PT),
    **dict.fromkeys(["axes.linewidth", "xtick.major.width", "ytick.major.width", "grid.linewidth"], 0.5),
    **dict.fromkeys(["xtick.major.size", "ytick.major.size", "xtick.major.pad", "ytick.major.pad"], 2),
    **dict.fromkeys(["axes.spines.top", "axes.spines.right"], False),
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.labelpad": 2,
    "hatch.linewidth": 0.5,
    "grid.color": "#e2e2e2",
    "text.parse_math": False,  # a $ in a name is a $
    "text.hinting": "none",
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "svg.fonttype": "path",
    "svg.hashsalt": "matmark",
}


@dataclass(frozen=True)
class Ink:
    colour: str
    marker: str = "o"
    is_dashed: bool = False
    pattern: tuple[float, ...] = ()  # of a line that has no markers
    is_hollow: bool = False  # a peer's marker, so that a kernel level with it shows through


# From the foot of a ladder up. Each marker differs from those of the nearest colours, for grey print.
_KERNEL_COLOURS = (
    *("#CC6677", "#E69F00", "#56B4E9", "#117733", "#0072B2", "#882255", "#DDCC77", "#44AA99"),
    *("#D55E00", "#332288", "#AA4499", "#999933", "#EE3377", "#6699CC", "#997700", "#009E73"),
)
_KERNEL_MARKERS = "os^DpPXv<h>*d"
_PEER_GREYS = ("#222222", "#777777", "#444444", "#999999", "#5A5A5A")

# For marks that stand for something other than a variant.
SPECIAL = {
    "kernel alone": Ink("#004488", "o"),
    "with copies": Ink("#DDAA33", "s"),
    **dict.fromkeys(FAILED_STATUSES, Ink("#BB5566")),
    **dict.fromkeys(["skipped", "unsupported"], Ink("#BBBBBB")),
    **dict.fromkeys(["ok", "win"], Ink("#4477AA")),
    "loss": Ink("#BB5566"),
    "slope": Ink("#AAAAAA", ""),
}
_CEILING_PATTERNS = ((), (5, 1.5), (1, 1.2), (5, 1.2, 1, 1.2), (2.5, 2.5), (5, 1, 1, 1, 1, 1))
CEILING_INKS = [Ink("#000000", "", pattern=pattern) for pattern in _CEILING_PATTERNS]


def ink_of(mark: Mark, inks: dict[str, Ink]) -> Ink:
    """`inks` are by variant."""
    return inks[mark.row.variant] if mark.row and not mark.ink else SPECIAL.get(mark.ink, SPECIAL["skipped"])


def palette(rows: Iterable[Row]) -> dict[str, Ink]:
    """One ink for each variant of a run, to keep in all its figures. Peers and limits are grey."""
    variants = {row.variant: row for row in sorted(rows, key=series_order)}
    colours = map(Ink, cycle(_KERNEL_COLOURS), cycle(_KERNEL_MARKERS))
    greys = map(Ink, cycle(_PEER_GREYS), cycle("osD^vph"), repeat(True))
    return {name: next(colours if row.is_contender else greys) for name, row in variants.items()}
