"""A matrix in delimited text: its lines and cells, and all that lies around them."""

import csv
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from matmark.errors import InputError
from matmark.matrices.accounts import skipped_text

SPACES = " "
_SEPARATOR_NAMES = {",": "commas", ";": "semicolons", "\t": "tabs", SPACES: "spaces"}


@dataclass(frozen=True)
class TableOptions:
    """The keys on an input. What is None is found from the file."""

    header: bool | None = None  # whether a line of the columns' names is right above the matrix
    index: bool | None = None  # whether the first column holds the rows' names
    separator: str | None = None
    decimal: str | None = None
    dense: bool | None = None  # whether it is one dense matrix, whatever its comments and names suggest

    def refuse_for(self, kind_of_file: str) -> None:
        if given := [key for key, value in vars(self).items() if value is not None]:
            raise InputError(
                f"`{given[0]}` is for delimited text, and this is {kind_of_file}. Remove the key"
            )


class Line(NamedTuple):
    number: int
    text: str

    def cells(self, separator: str) -> list[str]:
        text = " ".join(self.text.split()) if separator == SPACES else self.text
        try:
            return list(map(str.strip, next(csv.reader([text], delimiter=separator, skipinitialspace=True))))
        except csv.Error:  # a cell too long for the csv module, so this is not the separator
            return [text]


def used_width(cells: Sequence[str], least: int = 0) -> int:
    """Without the empty cells at the end, though not those among the first `least`."""
    count = len(cells)
    while count > least and not cells[count - 1]:
        count -= 1
    return count


@dataclass(frozen=True)
class TextTable:
    lines: Sequence[Line]
    separator: str
    width: int  # of a line, in cells
    margin: int = 0  # empty columns at the left
    has_index: bool = False
    heading: Line | None = None  # the last line of a title or header
    comments: Sequence[Line] = ()
    skipped: Mapping[int, str] = field(default_factory=dict)  # the reason for each line's number

    @property
    def first_column(self) -> int:
        return self.margin + self.has_index

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.lines), self.width - self.first_column

    @property
    def names(self) -> list[str]:
        """The heading's cells, from the margin on."""
        return self.heading.cells(self.separator)[self.margin :] if self.heading else []

    def cells_of(self, row: int) -> list[str]:
        """With the index."""
        return self.lines[row].cells(self.separator)[self.margin : self.width]

    def first_cells(self) -> Iterator[str]:
        return ("".join(self.cells_of(row)[:1]) for row in range(len(self.lines)))

    def place(self, row: int, column: int) -> str:
        return f"row {row + 1}, column {column + 1} (line {self.lines[row].number})"

    def rows(self) -> Iterator[list[str]]:
        for row, line in enumerate(self.lines):
            cells = line.cells(self.separator)
            if len(cells) != self.width and (count := used_width(cells, self.width)) != self.width:
                found, wanted = count - self.first_column, self.shape[1]
                raise InputError(
                    f"{self.place(row, max(0, min(found, wanted)))}: the row is ragged. "
                    f"It has {found} cell{'s' * (found != 1)}, and the others have {wanted}"
                )
            yield cells[self.first_column : self.width]

    def account(self, mark: str) -> str:
        widest = max(len(line.cells(self.separator)) for line in (self.lines[0], self.lines[-1]))
        columns = dict.fromkeys([*range(1, self.margin + 1), *range(self.width + 1, widest + 1)], "empty")
        columns |= {self.first_column: "the rows' names"} if self.has_index else {}
        form = [f"separated by {_SEPARATOR_NAMES.get(self.separator, repr(self.separator))}"] * (widest > 1)
        form += ["with decimal commas"] * (mark == ",")
        read = ", ".join([f"Read {self.shape[0]}×{self.shape[1]}", *form])
        return f"{read}. {skipped_text(self.skipped, columns)}"
