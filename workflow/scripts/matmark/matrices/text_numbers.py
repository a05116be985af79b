"""From a table's cells to numbers: decimal points or commas, and integers that never become floats."""

import re
from contextlib import suppress
from decimal import Decimal
from itertools import chain, islice

import numpy as np

from matmark.dtypes import DTYPES
from matmark.errors import InputError, placing
from matmark.matrices.fitting import cast, misfit_text
from matmark.matrices.table import TextTable

_BLOCK_CELLS = 1 << 14
_MARK_NAMES = {".": "point", ",": "comma"}
_PLAIN_SIGNS = str.maketrans({"−": "-", "\u00a0": " ", "\u202f": " ", "’": "'", "d": "e", "D": "e"})
_NOT_FINITE = re.compile(r"\s*[-+]?(?:inf(?:inity)?|nan)\s*", re.IGNORECASE)


def _pattern(mark: str, grouper: str) -> re.Pattern[str]:
    whole = (
        rf"(?:\d+|[1-9]\d{{0,2}}([{grouper} '])\d{{3}}(?:\1\d{{3}})*(?![eE]))"  # 2.048E+03 has no thousands
    )
    return re.compile(rf"[-+]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d{{1,9}})?", re.ASCII)


_NUMBER_WITH = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def parse_table(table: TextTable, mark: str, dtype: str) -> np.ndarray:
    cells, parts = chain.from_iterable(table.rows()), list[np.ndarray]()
    while block := list(islice(cells, _BLOCK_CELLS)):
        try:
            parts.append(_values(block, mark, dtype))
        except InputError:
            for at, cell in enumerate(block, len(parts) * _BLOCK_CELLS):
                with placing(f"{table.place(*divmod(at, table.shape[1]))}: "):
                    _values([cell], mark, dtype)
            raise
    return np.concatenate(parts).reshape(table.shape)


def decimal_mark(table: TextTable, dtype: str) -> str:
    """The first number that makes sense with only one of the two marks decides for the file."""
    signs = '"' if table.separator == "," else ".," if table.separator == ";" else ","
    if not any(sign in line.text for line in table.lines for sign in signs):
        return "."
    undecided: dict[str, str] = {}
    for at, cell in enumerate(chain.from_iterable(table.rows())):
        if "," in cell or "." in cell:
            text = cell.translate(_PLAIN_SIGNS).strip()
            marks = [mark for mark, number in _NUMBER_WITH.items() if number.fullmatch(text)]
            if len(marks) == 1:
                return marks[0]
            if marks and (mark := text[-4:-3]) in _MARK_NAMES and mark not in undecided:
                undecided[mark] = f"{table.place(*divmod(at, table.shape[1]))}: '{text}'"
    # Semicolons go with decimal commas, and the other separators with points.
    usual = "," if table.separator == ";" else "."
    if set(undecided) <= {usual} and not (undecided and usual == "," and DTYPES[dtype].is_integer):
        return usual
    mark = next((mark for mark in undecided if mark != usual), usual)
    raise InputError(
        f"{undecided[mark]} is ambiguous: the {_MARK_NAMES[mark]} could mark decimals or thousands, and no "
        'other cell tells. Set `decimal: "."` on this input, or `decimal: ","`'
    )


def _values(cells: list[str], mark: str, dtype: str) -> np.ndarray:
    joined = "".join(cells)
    if "_" not in joined and (mark == "." or "." not in joined):  # Python would take 1_0 for 10
        with suppress(ValueError, ArithmeticError):
            return _converted(cells if mark == "." else [cell.replace(",", ".") for cell in cells], dtype)
    try:
        return _converted([as_python_writes(cell, mark) for cell in cells], dtype)
    except (ValueError, ArithmeticError):
        raise InputError(misfit_text(cells[0].strip()[:40], dtype)) from None


def _converted(numbers: list[str], dtype: str) -> np.ndarray:
    """Raises ValueError or ArithmeticError for one that is no number, or does not fit."""
    if DTYPES[dtype].is_integer:
        return np.array(whole_numbers(numbers), DTYPES[dtype].element)
    return floats(numbers, dtype)


def floats(numbers: list[str], dtype: str) -> np.ndarray:
    """Raises OverflowError for a finite number that would not stay so."""
    values = cast(np.array(list(map(float, numbers))), dtype)
    if not all(_NOT_FINITE.fullmatch(numbers[at]) for at in np.flatnonzero(~np.isfinite(values))):
        raise OverflowError
    return values


def whole_numbers(numbers: list[str]) -> list[int]:
    with suppress(ValueError):
        return list(map(int, numbers))
    return list(map(_whole_number, numbers))


def _whole_number(text: str) -> int:
    exact = Decimal(text)  # 7.0 and 7e+00, as numpy.savetxt writes them
    if exact.adjusted() > 40 and exact:  # int(1e999999999) would take long
        raise OverflowError
    if exact != (whole := int(exact)):
        raise ValueError
    return whole


def as_python_writes(cell: str, mark: str) -> str:
    shown, text = cell.strip()[:40], cell.translate(_PLAIN_SIGNS).strip()
    if not text:
        raise InputError("the cell is empty. Write a number there")
    if number := _NUMBER_WITH[mark].fullmatch(text):
        return (text.replace(number[1], "") if number[1] else text).replace(mark, ".")
    if any(each.fullmatch(text) for each in _NUMBER_WITH.values()):
        raise InputError(f"'{shown}' does not go with the decimal {_MARK_NAMES[mark]} of the other cells")
    if not _NOT_FINITE.fullmatch(text):
        raise InputError(f"{shown!r} is not a number")
    return text
