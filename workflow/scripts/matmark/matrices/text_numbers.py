"""From a table's cells to numbers: decimal points or commas, and integers that never become floats."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal, InvalidOperation

import numpy as np

from matmark.errors import InputError
from matmark.matrices.fitting import cast, find_misfits, misfit_text
from matmark.matrices.text_table import Table
from matmark.problems.dtypes import DTYPES

_BLOCK_CELLS = 1 << 16
_MARK_NAMES = {".": "point", ",": "comma"}
_SPELLINGS = str.maketrans({"−": "-", "\u00a0": " ", "\u202f": " ", "’": "'", "d": "e", "D": "e"})
_NOT_FINITE = re.compile(r"[-+]?(?:inf(?:inity)?|nan)", re.IGNORECASE)


def _pattern(mark: str, grouper: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}([{grouper} '])\d{{3}}(?:\1\d{{3}})*)"
    return re.compile(rf"[-+]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d{{1,9}})?", re.ASCII)


_NUMBER_WITH = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def parse_table(table: Table, dtype: str) -> np.ndarray:
    mark, parts, done = _decimal_mark(table, dtype), [], 0
    for cells in _blocks(table):
        values = _plain_values(cells, mark, dtype)
        if values is None:
            values = np.empty(len(cells), DTYPES[dtype].element)
            for at, cell in enumerate(cells):
                try:
                    values[at] = _value(cell, mark, dtype)
                except InputError as error:
                    raise InputError(f"{table.place(*divmod(done + at, table.shape[1]))}: {error}") from None
        parts.append(values)
        done += len(cells)
    return np.concatenate(parts).reshape(table.shape)


def _blocks(table: Table) -> Iterator[list[str]]:
    block: list[str] = []
    for cells in table.rows():
        block += cells
        if len(block) >= _BLOCK_CELLS:
            yield block
            block = []
    yield block


def _decimal_mark(table: Table, dtype: str) -> str:
    """The first number that makes sense with only one of the two marks decides for the file."""
    signs = '"' if table.separator == "," else ".," if table.separator == ";" else ","
    if not any(sign in line.text for line in table.lines for sign in signs):
        return "."
    undecided: dict[str, str] = {}
    for row, cells in enumerate(table.rows()):
        for column, cell in enumerate(cells):
            if "," in cell or "." in cell:
                text = cell.translate(_SPELLINGS).strip()
                marks = [mark for mark, number in _NUMBER_WITH.items() if number.fullmatch(text)]
                if len(marks) == 1:
                    return marks[0]
                if marks and (mark := text[-4:-3]) in _MARK_NAMES and mark not in undecided:
                    undecided[mark] = f"{table.place(row, column)}: '{text}'"
    # Semicolons go with decimal commas, and the other separators with points.
    usual = "," if table.separator == ";" else "."
    if set(undecided) <= {usual} and not (undecided and usual == "," and DTYPES[dtype].is_integer):
        return usual
    mark = next((mark for mark in undecided if mark != usual), usual)
    raise InputError(
        f"{undecided[mark]} is ambiguous: the {_MARK_NAMES[mark]} could mark decimals or thousands, and no "
        "other cell tells. Save it without thousands separators, or with another number of decimals"
    )


def _plain_values(cells: list[str], mark: str, dtype: str) -> np.ndarray | None:
    """A whole block at once, or None if some cell needs a closer look."""
    joined = "\n".join(cells)
    if "_" in joined or (mark == "," and "." in joined):  # Python would take 1_0 for 10
        return None
    if mark == "," and cells:
        cells = joined.replace(",", ".").split("\n")
    with suppress(ValueError, OverflowError, InvalidOperation):
        if DTYPES[dtype].is_integer:
            values = np.array(_whole_numbers(cells, joined), np.int64)
        else:
            values = np.array(list(map(float, cells)))
            if not all(_NOT_FINITE.fullmatch(cells[at].strip()) for at in np.flatnonzero(np.isinf(values))):
                return None
        converted = cast(values, dtype)
        return None if find_misfits(values, converted).any() else converted
    return None


def _whole_numbers(cells: list[str], joined: str) -> list[int]:
    with suppress(ValueError):
        return list(map(int, cells))
    if re.search(r"[eE]\+?\d{3}", joined):  # such an integer would take long to write out
        raise OverflowError
    exact = list(map(Decimal, cells))  # 7.0 and 7e+00, as numpy.savetxt writes them
    if (whole := list(map(int, exact))) != exact:
        raise ValueError
    return whole


def _value(cell: str, mark: str, dtype: str) -> int | float:
    shown = cell.strip()[:40]
    text = cell.translate(_SPELLINGS).strip()
    if not text:
        raise InputError("the cell is empty. Write a number there")
    if number := _NUMBER_WITH[mark].fullmatch(text):
        text = (text.replace(number[1], "") if number[1] else text).replace(mark, ".")
    elif any(each.fullmatch(text) for each in _NUMBER_WITH.values()):
        raise InputError(f"'{shown}' does not go with the decimal {_MARK_NAMES[mark]} of the other cells")
    elif not _NOT_FINITE.fullmatch(text):
        raise InputError(f"{shown!r} is not a number")
    exact = Decimal(text)
    if DTYPES[dtype].is_integer:
        limits = np.iinfo(DTYPES[dtype].element)
        if exact.is_finite() and limits.min <= exact <= limits.max and exact == int(exact):
            return int(exact)
    elif not exact.is_finite() or math.isfinite(cast(np.array(float(exact)), dtype)):
        return float(exact)
    raise InputError(misfit_text(shown, dtype))
