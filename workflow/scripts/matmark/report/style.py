"""Colours, markers and type. The colours are from Okabe and Ito's and Paul Tol's colour-blind-safe sets."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from matmark.report.rows import Row

FONT_PT = 7.0
GREY = "#555555"
PALE = "#E4E4E4"
HOLLOW: dict[str, Any] = {"markerfacecolor": "none", "markeredgewidth": 0.7, "markersize": 5}

RC: dict[str, Any] = {
    "font.family": "DejaVu Sans",  # it comes with matplotlib, so every machine lays text out alike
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


# Each marker differs from those of the nearest colours, so that grey print stays legible too.
_KNOWN = {
    "naive": Ink("#CC6677", "o"),
    "coalesced": Ink("#DDCC77", "s"),
    "reordered": Ink("#EE8866", "s"),
    "tiled": Ink("#E69F00", "^"),
    "tiled_managed": Ink("#999933", "v"),
    "register_tiled": Ink("#56B4E9", "D"),
    "vectorized": Ink("#44AA99", "<"),
    "warp_tiled": Ink("#0072B2", "p"),
    "packed": Ink("#332288", "h"),
    "tensor": Ink("#117733", "P"),
    "tensor_split": Ink("#882255", "X"),
    "tensor_half": Ink("#AA4499", ">"),
    "cooperative": Ink("#009E73", "P"),
    "cooperative_split": Ink("#D55E00", "X"),
    "cooperative_half": Ink("#CC79A7", ">"),
    "cublas": Ink("#222222", "o", True),
    "cublas_tf32": Ink("#999999", "v", True),
    "cupy": Ink("#666666", "s", True),
    "clblast": Ink("#444444", "D", True),
    "numpy": Ink("#333333", "^", True),
    "numpy_limbs": Ink("#777777", "p", True),
    "copy": Ink("#AAAAAA", "h", True),
}
_SPARE_COLOURS = ("#EE3377", "#4477AA", "#CC3311", "#009988", "#AAAA00", "#6699CC", "#997700", "#994455")
_SPARE_MARKERS = ("*", "d", "H", "8", "s")

# For marks that stand for something other than a variant.
SPECIAL = {
    "kernel alone": Ink("#004488", "o"),
    "with copies": Ink("#DDAA33", "s"),
    **dict.fromkeys(["wrong", "crashed", "timeout", "build_error"], Ink("#BB5566")),
    **dict.fromkeys(["skipped", "unsupported"], Ink("#BBBBBB")),
    "ok": Ink("#004488"),
    "slope": Ink("#AAAAAA", ""),
}
_ROOF_PATTERNS = ((), (5, 1.5), (1, 1.2), (5, 1.2, 1, 1.2), (2.5, 2.5), (5, 1, 1, 1, 1, 1))
ROOF_INKS = [Ink("#000000", "", pattern=pattern) for pattern in _ROOF_PATTERNS]


def palette(rows: Iterable[Row]) -> dict[str, Ink]:
    """One ink for each variant of a run, to keep in all its figures."""
    others = sorted({row.variant for row in rows} - set(_KNOWN))
    spare = map(Ink, itertools.cycle(_SPARE_COLOURS), itertools.cycle(_SPARE_MARKERS))
    return _KNOWN | dict(zip(others, spare, strict=False))
