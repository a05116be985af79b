"""Lists of shapes in CSV files, as people and spreadsheets save them."""

import csv
import difflib
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from matmark.documents import suggestion
from matmark.errors import InputError, placing
from matmark.matrices.accounts import skipped_text
from matmark.matrices.cell_kinds import NAME_OF_TOTALS
from matmark.matrices.other_formats import is_other_format
from matmark.matrices.table import Line
from matmark.matrices.text_files import read_text
from matmark.matrices.text_numbers import as_python_writes, whole_numbers
from matmark.ops import OPS, Op
from matmark.ops.operand import LAYOUTS
from matmark.text import counted, one_line

_MOST_BYTES = 16_000_000
_SEPARATORS = ("\t", ";", ",", "|", " ")
_HEADER_LINES = 30  # among which the header is looked for
_OPTIONAL_COLUMNS = ("batch", "layout", "name")
_OTHER_NAMES = {"batchsize": "batch", "batchcount": "batch", "batches": "batch", "shapename": "name"}

Record = tuple[int, list[str]]  # a line's number, and its cells


@dataclass(frozen=True)
class Shape:
    sizes: dict[str, int]  # the op's axes, and perhaps batch
    layout: str = ""  # empty for the experiment's layouts
    name: str = ""


def read_shape_list(path: Path, op: Op) -> tuple[list[Shape], str]:
    """The shapes, and an account of what was read and skipped."""
    try:
        with placing(f"{path}: "):
            if is_other_format(path):
                raise InputError("this is not text. Save the list as CSV")
            return _parse(read_text(path, _MOST_BYTES), op)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None


def _parse(text: str, op: Op) -> tuple[list[Shape], str]:
    lines = text.removesuffix("\n").split("\n")
    header_line, separator = _find_header(lines, op)
    if header_line:
        lines[header_line - 1] = lines[header_line - 1].removeprefix("#")  # as numpy.savetxt writes it
    skipped = dict.fromkeys(range(1, header_line), "a title or comment")
    records = list(_records(lines, separator, max(header_line, 1), skipped))
    header = records.pop(0)[1] if header_line else list(op.axes)
    columns = _columns(header, op)
    skipped |= {number: "the header again" for number, cells in records if cells == header}
    records = [record for record in records if record[0] not in skipped]
    if not records:
        raise InputError("it has a header, but no shapes. Add a line for each")
    for number, cells in records:
        if any(cells[len(header) :]) or (separator == " " and len(cells) != len(header)):
            raise InputError(
                f"line {number} has {len(cells)} cells for {len(header)} columns. Quote a cell that holds a "
                "separator, and give every column a name"
            )
        cells += [""] * (len(header) - len(cells))
    sizes = {key: _sizes(key, at, records) for key, at in columns.items() if key not in ("layout", "name")}
    shapes = [
        _shape({key: column[row] for key, column in sizes.items()}, record, columns)
        for row, record in enumerate(records)
    ]
    _refuse_totals(records, [sizes[axis] for axis in op.axes])
    used = {at for _, cells in records for at, cell in enumerate(cells) if cell}
    unused = {
        at + 1: repr(header[at][:40]) if header[at] else "no name" for at in used - set(columns.values())
    }
    how = f"with the columns {', '.join(columns)}" + ("" if header_line else ", as it has no header")
    return (
        shapes,
        f"Read {counted(len(shapes), 'shape')}, {how}. {skipped_text(skipped, unused)}",
    )


def _cells(line: str, separator: str) -> list[str]:
    """Empty for a line without content."""
    cells = Line(0, line).cells(separator)
    return cells if any(cells) and not _is_comment(cells) else []


def _key(name: str) -> str:
    key = re.sub(r"[\W_]", "", name.lower())
    return _OTHER_NAMES.get(key, key)


def _find_header(lines: Sequence[str], op: Op) -> tuple[int, str]:
    """Its line's number, and the separator. The number is 0 for a file of sizes alone."""
    for at, line in sorted(enumerate(lines[:_HEADER_LINES]), key=lambda each: each[1].startswith("#")):
        for separator in _SEPARATORS:
            names = _cells(line.removeprefix("#"), separator)
            if set(op.axes[:2]) <= set(map(_key, names)) and not _is_prose(names, lines[at:], separator, op):
                return at + 1, separator
    for separator in _SEPARATORS:
        sizes = next(filter(None, (_cells(line, separator) for line in lines)), [])
        if len(sizes) == len(op.axes) and all(map(str.isdecimal, sizes)):
            return 0, separator
    raise InputError(
        f"no line names the columns. Begin with a header such as {','.join(op.axes)}, and perhaps "
        f"{', '.join(_OPTIONAL_COLUMNS)}"
    )


def _is_prose(names: list[str], lines: Sequence[str], separator: str, op: Op) -> bool:
    """A title or a comment may speak of m and n too. Below a header come as many cells, with numbers."""
    if set(map(_key, names)) <= {*op.axes, *_OPTIONAL_COLUMNS, ""}:
        return False
    below = next(filter(None, (_cells(line, separator) for line in lines[1:_HEADER_LINES])), names)
    has_numbers = any(cell[:1].isdigit() for cell in below)
    return not has_numbers or (separator == " " and len(below) != len(names))


def _records(lines: Sequence[str], separator: str, first: int, skipped: dict[int, str]) -> Iterator[Record]:
    """From line `first` on. Those without content go into `skipped`."""
    rest = [" ".join(line.split()) if separator == " " else line for line in lines[first - 1 :]]
    # An open quote takes the line that is added at the end with it.
    reader = csv.reader((f"{line}\n" for line in [*rest, ""]), delimiter=separator, skipinitialspace=True)
    number = first
    with suppress(csv.Error):
        for cells in reader:
            if reader.line_num > len(rest):
                break
            cells = [" ".join(cell.split()) for cell in cells]
            if not any(cells):
                skipped[number] = "blank"
            elif _is_comment(cells):
                skipped[number] = "comment"
            else:
                yield number, cells
            number = first + reader.line_num
    if number <= len(lines):
        raise InputError(f"line {number}: a quote is never closed. Close it")


def _is_comment(cells: list[str]) -> bool:
    return re.match(r"#(?!N/A|[^\W\d][\w/]*[!?]|#{2,}$)|//|```", cells[0]) is not None


def _columns(header: Sequence[str], op: Op) -> dict[str, int]:
    known, columns = (*op.axes, *_OPTIONAL_COLUMNS), dict[str, int]()
    keys = [_key(name) for name in header]
    for at, (name, key) in enumerate(zip(header, keys, strict=True)):
        if key in columns:
            raise InputError(f"the column '{name}' comes twice. Remove one")
        if key in known:
            columns[key] = at
        elif any(key in other.axes for other in OPS.values()):
            raise InputError(
                f"a {op.noun} reads {'×'.join(op.axes)}, and has no {key}. Use a list without it"
            )
        elif difflib.get_close_matches(key, set(_OPTIONAL_COLUMNS) - set(keys), cutoff=0.75):
            raise InputError(
                f"'{name}' is not a column of shapes. {suggestion(key, known)} If not, rename it"
            )
    if missing := [axis for axis in op.axes if axis not in columns]:
        raise InputError(f"the column {missing[0]} is missing. A {op.noun} has {'×'.join(op.axes)}: add it")
    return columns


def _sizes(key: str, at: int, records: Sequence[Record]) -> list[int]:
    """A size is whole, so 4.096 and 4,096 are thousands. Only 1.000 could be two things."""
    cells = [(number, cells[at] or ("1" if key == "batch" else "")) for number, cells in records]
    readings = [_readings(cell) for _, cell in cells]
    # Had the column three decimals, every number in it would.
    has_no_decimals = any(
        cell.isdecimal() or each == {_digits(cell)} for (_, cell), each in zip(cells, readings, strict=True)
    )
    for (number, cell), each in zip(cells, readings, strict=True):
        if not each:
            shown = repr(cell[:40]) if cell else "an empty cell"
            raise InputError(
                f"line {number}, column {key}: {shown} is not a size. Use a whole number from 1 up"
            )
        if len(each) > 1 and not has_no_decimals:
            raise InputError(
                f"line {number}, column {key}: '{cell}' is {min(each)} or {max(each)}. Write it so"
            )
    return [max(each) for each in readings]


def _refuse_totals(records: Sequence[Record], axes: Sequence[list[int]]) -> None:
    """Sums alone say nothing, since 384 follows 128 and 256."""
    number, cells = records[-1]
    if any(map(NAME_OF_TOTALS.fullmatch, cells)) and all(sum(sizes[:-1]) == sizes[-1] for sizes in axes):
        raise InputError(f"line {number} is a row of totals, and no shape. Remove it")


def _digits(cell: str) -> int:
    return int(re.sub(r"\D", "", cell)[:40] or 0)


def _readings(cell: str) -> set[int]:
    found = set[int]()
    for mark in ".,":
        with suppress(InputError, ValueError, ArithmeticError):
            found.update(whole_numbers([as_python_writes(cell, mark)]))
    return {size for size in found if size > 0}


def _shape(sizes: dict[str, int], record: Record, columns: dict[str, int]) -> Shape:
    number, cells = record
    layout, name = (cells[columns[key]] if key in columns else "" for key in ("layout", "name"))
    if layout and layout.lower() not in LAYOUTS:
        raise InputError(
            f"line {number}, column layout: {layout[:40]!r} is not a layout. Use r or c for each of A, B and C, as rcr"
        )
    if len(name) > 100:
        raise InputError(
            f"line {number}, column name: {name[:40]!r} is not a name of up to 100 letters. Shorten it"
        )
    return Shape(sizes, layout.lower(), one_line(name))
