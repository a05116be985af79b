"""Finding the matrix in delimited text: its separator, and what is only a title, a header or an index.

Nothing that could be a row or column of the matrix is dropped on a guess.
"""

import csv
import re
import statistics
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import NamedTuple

from matmark.errors import InputError

_SPACES = " "
_SAMPLE_LINES = 30
_DIGIT_GROUPS = r"\d{1,3}(?:[ \u00a0\u202f]\d{3})+"
_NUMERAL = re.compile(
    rf"[-+−]?(?:(?:{_DIGIT_GROUPS}|[.,]?\d)[\d.,'’]*(?:[ed][-+−]?\d+)?|inf(?:inity)?|nan)", re.IGNORECASE
)
# What programs write for a value that is missing or has failed. It is no title and no comment.
_NO_VALUE = re.compile(r"n/?a|null|none|true|false|<na>|#(?:n/a|[a-z/0]+[!?])|#{3,}", re.IGNORECASE)
_COMMENT = re.compile(r"\s*(?:#(?!n/a|[a-z/0]+[!?]|#{2,}[,;\t])|%|//|```)", re.IGNORECASE)
_BLANK = re.compile(r'[\s,;|]*|(?:""[,;\t])+""')
_INDEX_NAME = re.compile(r"|index|idx|id|row|unnamed: 0", re.IGNORECASE)
_ALL_COLUMNS_NAMED = "put a row of names for all columns above the matrix, as in a,b,c"


class Line(NamedTuple):
    number: int
    text: str


@dataclass(frozen=True)
class Table:
    lines: Sequence[Line]
    separator: str
    width: int  # of a line, in cells
    first_column: int = 0  # those before it are an index, or a margin

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.lines), self.width - self.first_column

    def place(self, row: int, column: int) -> str:
        return f"row {row + 1}, column {column + 1} (line {self.lines[row].number})"

    def rows(self) -> Iterator[list[str]]:
        for row, line in enumerate(self.lines):
            cells = _cells(line, self.separator)
            if len(cells) != self.width and (count := _used_width(cells, self.width)) != self.width:
                found, wanted = count - self.first_column, self.shape[1]
                raise InputError(
                    f"{self.place(row, max(0, min(found, wanted)))}: the row is ragged. "
                    f"It has {found} cell{'s' * (found != 1)}, and the others have {wanted}"
                )
            yield cells[self.first_column : self.width]


def find_table(text: str) -> Table:
    lines = [
        Line(number, line)
        for number, line in enumerate(text.split("\n"), 1)
        if not _BLANK.fullmatch(line) and not _COMMENT.match(line)
    ]
    if not lines:
        raise InputError("it holds no numbers")
    declared = re.fullmatch(r'"?sep=(.)"?\s*', lines[0].text)  # Excel's hint
    separator = declared[1] if declared else _find_separator(lines[-_SAMPLE_LINES:])
    sample = [cells for line in lines[-_SAMPLE_LINES:] if _is_numeric(cells := _cells(line, separator))]
    # The width of most rows. A column that is empty throughout comes from a separator at each line's end.
    usual = statistics.mode(map(len, sample)) if sample else 1
    width = max((_used_width(row) for row in sample if len(row) == usual), default=1)
    has_labels = bool(sample) and _is_word(sample[-1][0])
    start = len(list(takewhile(lambda line: _is_heading(_cells(line, separator), width, has_labels), lines)))
    if start == len(lines):
        raise InputError("it holds no row of numbers. Separate them by commas, semicolons, tabs or spaces")
    return _without_labels(Table(lines[start:], separator, width), lines[start - 1] if start else None)


def _cells(line: Line, separator: str) -> list[str]:
    text = " ".join(line.text.split()) if separator == _SPACES else line.text
    try:
        return list(map(str.strip, next(csv.reader([text], delimiter=separator, skipinitialspace=True))))
    except csv.Error:  # a cell too long for the csv module, so this is not the separator
        return [text]


def _used_width(cells: Sequence[str], least: int = 0) -> int:
    """Without the empty cells at the end, though not those among the first `least`."""
    count = len(cells)
    while count > least and not cells[count - 1]:
        count -= 1
    return count


def _is_number(cell: str) -> bool:
    return _NUMERAL.fullmatch(cell) is not None


def _is_word(cell: str) -> bool:
    """Neither a number nor a mistyped one."""
    if _is_number(cell) or _NO_VALUE.fullmatch(cell):
        return False
    return re.match(r"[^\d]*[^\W\d]|.*[^\W\d]{3}|\d{4}-\d\d-\d\d|[-=_*]{3}", cell) is not None


def _is_numeric(cells: Sequence[str]) -> bool:
    numbers = sum(map(_is_number, cells))
    return numbers > 0 and numbers >= sum(map(_is_word, cells))


def _find_separator(lines: Sequence[Line]) -> str:
    """The one that leaves the most lines with numbers alone. A semicolon is never in a number."""

    def score(separator: str) -> tuple[int, int]:
        rows = [[cell for cell in _cells(line, separator)[:50] if cell] for line in lines]
        rows = [row[len(row) > 1 and _is_word(row[0]) :] for row in rows if row]
        clean = sum(all(map(_is_number, row)) for row in rows)
        return clean, 0 if clean else sum(_is_number(cell) for row in rows for cell in row)

    last = lines[-1].text
    if re.search(r"\d[\"\s]*;", last):
        return ";"
    present = [each for each in (";", "\t", ",", "|") if any(each in line.text for line in lines)]
    best = max([*present, _SPACES], key=score)
    if best == "," and re.search(r"\d +[-+]?\d", last) and score(_SPACES) >= score(","):
        raise InputError(
            f"line {lines[-1].number}: either the commas or the spaces could separate the numbers. "
            "Separate them by semicolons"
        )
    return best


def _is_heading(cells: Sequence[str], width: int, has_labels: bool) -> bool:
    filled = [cell for cell in cells if cell]
    words, numbers = sum(map(_is_word, filled)), sum(map(_is_number, filled))
    if not words or not numbers:
        return words > 0
    if has_labels and words == 1:
        return False
    return len(filled) != width and (words > numbers or (_is_word(filled[0]) and numbers < width))


def _counts(cells: Iterable[str], start: int = 0) -> bool:
    return all(cell == str(number) for number, cell in enumerate(cells, start))


def _first_cells(table: Table) -> Iterator[str]:
    return ("".join(_cells(line, table.separator)[table.first_column :][:1]) for line in table.lines)


def _without_labels(table: Table, heading: Line | None) -> Table:
    while table.shape[1] > 1 and not any(_first_cells(table)):
        table = replace(table, first_column=table.first_column + 1)
    margin, (height, width) = table.first_column, table.shape
    indexed = replace(table, first_column=margin + 1)
    top = _cells(table.lines[0], table.separator)
    first = top[margin : table.width]
    names = _cells(heading, table.separator)[margin:] if heading else []
    is_named = _used_width(names) == width

    if height > 1 and width > 1 and not is_named:
        below = replace(table, lines=table.lines[1:])
        has_corner = len(first) == width and _INDEX_NAME.fullmatch(first[0]) is not None
        if (
            (has_corner and _counts(first[1:]))
            or (has_corner and _counts(first[1:], 1) and _counts(_first_cells(below), 1))
            or (len(first) == width - 1 and _counts(first) and _counts(_first_cells(below)))
        ):
            return replace(indexed, lines=below.lines)
    if width > 1 and (
        (is_named and _INDEX_NAME.fullmatch(names[0])) or all(map(_is_word, _first_cells(table)))
    ):
        return indexed
    if heading and len(names) == width - 1 and heading.text[0] in ' "':  # as pandas prints, and R writes
        is_quoted = table.lines[0].text.startswith('"') and not table.lines[0].text.endswith('"')
        if _counts(_first_cells(table), 1 if is_quoted else 0):
            return indexed
    if (
        len(names) > width
        and all(names[: width + 1])
        and table.separator != _SPACES
        and len(top) > table.width
    ):
        return replace(table, width=table.width + 1)  # a column that has a name and no values
    return table if is_named else _without_numbering(table, first)


def _without_numbering(table: Table, first: Sequence[str]) -> Table:
    """pandas labels rows and columns 0, 1, 2, …, and a matrix may begin the same way."""
    (height, width), margin = table.shape, table.first_column
    if height == 1:
        return table
    second = _cells(table.lines[1], table.separator)[margin : table.width]
    has_fractions = all(re.search(r"[.,eE]", cell) for cell in second)
    if len(first) == width and _counts(first) and not _counts(second, width):
        if width > 2 and has_fractions:
            return replace(table, lines=table.lines[1:])
        if width > 1 or has_fractions:
            raise InputError(
                f"line {table.lines[0].number} counts 0, 1, …, so it could be pandas' header or the first row. "
                f"If it is a header, remove it (header=False). If it is data, {_ALL_COLUMNS_NAMED}"
            )
    if height > 2 and width > 1 and first[1:2] != [str(height)] and _counts(_first_cells(table)):
        raise InputError(
            "the first column counts 0, 1, 2, …, so it could be pandas' index or a part of the matrix. "
            f"If it is an index, remove it (index=False). If it is data, {_ALL_COLUMNS_NAMED}"
        )
    return table
