"""A table as CSV, Markdown, LaTeX or plain text. Whatever a cell holds stays text."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from matmark.cells import protect

NONE = "–"

_LATEX = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    '"': "{''}",  # after \\, a bracket or a star is an option
    "×": r"\ensuremath{\times}",
    "µ": r"\ensuremath{\mu}",
    "±": r"\ensuremath{\pm}",
    "−": r"\ensuremath{-}",
    "·": r"\ensuremath{\cdot}",
    "–": "--",
    "…": r"\dots{}",
    "®": r"\textregistered{}",
    "™": r"\texttrademark{}",
}
_LATEX_ACCENTS = {"\u0300": "`", "\u0301": "'", "\u0302": "^", "\u0303": "~", "\u0308": '"'}


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str  # l or r for each column
    note: str = ""


def printable(text: str) -> str:
    """Without the control characters that steer a terminal or break XML. Lines stay lines."""
    text = re.sub(r"\x1b\[[0-9;]*[A-Za-z]", "", text)
    return "".join(each if each.isprintable() or each == "\n" else " " for each in text)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def shorten(text: str, length: int) -> str:
    text = one_line(text)
    return text if len(text) <= length else text[: length - 1] + "…"


def abridge(text: str, length: int) -> str:
    """Cuts from the middle, for names that differ at their ends."""
    text, half = one_line(text), (length - 1) // 2
    return text if len(text) <= length else f"{text[: length - 1 - half]}…{text[-half:]}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(words: Iterable[str], most: int = 6) -> str:
    """`a, b and c`, without repeats."""
    items = list(dict.fromkeys(words))
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def latex_text(text: str) -> str:
    """ASCII alone, which every engine reads. What has no such form is named by its code point."""
    return "".join(map(_latex_character, one_line(text)))


def _latex_character(character: str) -> str:
    if character in _LATEX or character.isascii():
        return _LATEX.get(character, character)
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in _LATEX_ACCENTS:
        return f"\\{_LATEX_ACCENTS[marks[0]]}{{{letter}}}"
    return f"(U+{ord(character):04X})"


def markdown_text(text: str) -> str:
    text = one_line(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)


def csv_text(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    for row in (columns, *rows):
        writer.writerow([protect(cell) if isinstance(cell, str) else cell for cell in row])
    return buffer.getvalue()


def as_markdown(table: Table) -> str:
    head, *body = ("| " + " | ".join(map(markdown_text, row)) + " |" for row in (table.columns, *table.rows))
    rule = "| " + " | ".join("--:" if side == "r" else "---" for side in table.align) + " |"
    return "\n".join([head, rule, *body, *(["", markdown_text(table.note)] if table.note else [])]) + "\n"


def as_latex(table: Table) -> str:
    """Long cells wrap. What is still wider than the line shrinks to it, where graphicx is loaded."""
    head, *body = (" & ".join(map(_latex_cell, row)) + r" \\" for row in (table.columns, *table.rows))
    lines = [
        f"% {latex_text(table.title)}. Needs \\usepackage{{booktabs}}.",
        r"{\setlength{\tabcolsep}{4pt}\sbox0{%",
        f"\\begin{{tabular}}{{{table.align}}}",
        *(r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}}%",
        r"\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi\usebox0}",
    ]
    return "\n".join(lines) + "\n"


def _latex_cell(text: str) -> str:
    """A word too long for the box would run into the next cell."""
    if len(text) <= 30 or any(len(word) > 20 for word in text.split()):
        return latex_text(text)
    return rf"\parbox[t]{{11em}}{{\raggedright {latex_text(text)}\strut}}"


def as_plain(table: Table) -> list[str]:
    rows = [[one_line(cell) for cell in row] for row in (table.columns, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            cell.rjust(width) if side == "r" else cell.ljust(width)
            for cell, width, side in zip(row, widths, table.align, strict=True)
        ).rstrip()
        for row in rows
    ]


class Names:
    """Hands out names that are safe as files and anchors, and distinct even where case is ignored."""

    def __init__(self, *reserved: str) -> None:
        self._taken = set(reserved)

    def claim(self, text: str) -> str:
        stem = re.sub(r"[^A-Za-z0-9_-]+", "-", text).strip("-")[:80] or "unnamed"
        name, number = stem, 1
        while name.lower() in self._taken:
            number += 1
            name = f"{stem}-{number}"
        self._taken.add(name.lower())
        return name
