"""The figures' typeface.

A PDF embeds the glyphs that it uses, and cutting them out of all of DejaVu Sans takes longer than drawing.
So the font is cut down once, to the usual characters. The whole font supplies any other.
"""

import atexit
import shutil
import tempfile
from functools import cache
from pathlib import Path

import matplotlib
from fontTools import subset
from matplotlib.font_manager import FontEntry, fontManager

FAMILIES = ["matmark", "DejaVu Sans"]  # it comes with matplotlib, so every machine lays text out alike
_USUAL = "".join(map(chr, range(32, 127))) + "×÷±≈²³µ·–−…"


@cache
def load_fonts() -> None:
    folder = Path(tempfile.mkdtemp(prefix="matmark-fonts-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    options = subset.Options(layout_features=[], hinting=False, glyph_names=True, notdef_outline=True)
    options.drop_tables += ["GSUB", "GPOS", "GDEF", "MATH", "FFTM", "kern"]
    for name, weight in (("DejaVuSans.ttf", 400), ("DejaVuSans-Bold.ttf", 700)):
        with subset.load_font(str(Path(matplotlib.get_data_path(), "fonts", "ttf", name)), options) as font:
            cutter = subset.Subsetter(options)
            cutter.populate(text=_USUAL)
            cutter.subset(font)
            for record in font["name"].names:  # a PDF and an SVG tell glyphs apart by their font's name
                if record.nameID == 6:
                    record.string = f"{record}-Cut"
            font.save(folder / name)
        fontManager.ttflist.append(
            FontEntry(fname=str(folder / name), name=FAMILIES[0], weight=weight, size="scalable")
        )
