"""Matrix Market files.

SciPy's reader fills a short file with zeros, doubles what both triangles list, reads 1,5 as 1, and takes the
integers of a `real` file through floats. So the entries are read here.
"""

import re

import numpy as np

from matmark.dtypes import DTYPES
from matmark.errors import InputError
from matmark.matrices.accounts import skipped_text
from matmark.matrices.fitting import cast, misfit_text, misfits
from matmark.matrices.text_numbers import floats, whole_numbers

BANNER = re.compile(r"\s*%%?MatrixMarket[ \t]+matrix[ \t]+(\w+)[ \t]+(\S+)[ \t]+(\S+).*", re.IGNORECASE)
_COMMENTS = re.compile(r"^[ \t]*%.*", re.MULTILINE)
_SIZES = re.compile(r"\s*(\d{1,18})[ \t]+(\d{1,18})(?:[ \t]+(\d{1,18}))?[ \t]*$", re.MULTILINE)
_NUMBER = r"[-+]?(?:(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?|inf(?:inity)?|nan)"
_FIELDS = ("real", "double", "integer", "unsigned-integer", "pattern")
_MIRROR_SIGN = {"general": 0, "symmetric": 1, "hermitian": 1, "skew-symmetric": -1}
_MOST_ELEMENTS = 2**31

Entries = tuple[np.ndarray, np.ndarray, np.ndarray]  # rows and columns from 0, and values


def parse_matrix_market(banner: re.Match[str], dtype: str) -> tuple[np.ndarray, str]:
    """The matrix, and an account of the reading."""
    storage, field, symmetry = (word.lower() for word in banner.groups())
    _check_banner(storage, field, symmetry)
    # Emptied lines stay, so that messages can count them.
    text = "\n" * banner[0].count("\n") + banner.string[banner.end() :]
    body, sign = _COMMENTS.sub("", text), _MIRROR_SIGN[symmetry]
    sizes = _SIZES.match(body)
    if sizes is None or (sizes[3] is None) != (storage == "array"):
        wanted = "rows and columns" if storage == "array" else "rows, columns and entries"
        raise InputError(f"the line with the counts of {wanted} is missing after the banner")
    shape = int(sizes[1]), int(sizes[2])
    if not 0 < shape[0] * shape[1] <= _MOST_ELEMENTS:
        raise InputError(
            f"it is {shape[0]}×{shape[1]}. A dense matrix here has from 1 to 2^31 elements. Save a larger one as .npy"
        )
    if sign and shape[0] != shape[1]:
        raise InputError(
            f"it is {shape[0]}×{shape[1]}, which cannot be {symmetry}. Write `general` in the banner"
        )
    rows, columns, numbers = _listed(body, sizes, sign, has_values=field != "pattern")
    entries, notes = (rows, columns, _exact_values(rows, columns, numbers, dtype)), list[str]()
    if storage == "coordinate":
        entries = _summed(entries, shape[1], notes)
    if sign:
        entries = _mirrored(entries, shape[1], sign, notes)
    comments = dict.fromkeys(_comment_lines(text), "comment")
    read = f"Read {shape[0]}×{shape[1]} from {len(numbers):,} entries (Matrix Market, {storage} {field} {symmetry})."
    return _dense(entries, shape, dtype), " ".join([read, *notes, skipped_text(comments)])


def _check_banner(storage: str, field: str, symmetry: str) -> None:
    if field == "complex":
        raise InputError("it holds complex numbers. Save the real and imaginary parts as two matrices")
    fields = _FIELDS if storage == "coordinate" else _FIELDS[:-1]
    for word, known in ((storage, ("array", "coordinate")), (field, fields), (symmetry, tuple(_MIRROR_SIGN))):
        if word not in known:
            raise InputError(f"the banner's {word[:40]!r} is not valid. Use one of: {', '.join(known)}")


def _comment_lines(text: str) -> list[int]:
    numbers, position = [1], 0
    for comment in _COMMENTS.finditer(text):
        numbers.append(numbers[-1] + text.count("\n", position, comment.start()))
        position = comment.start()
    return numbers[1:]


def _listed(
    body: str, sizes: re.Match[str], sign: int, has_values: bool
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    height, width, is_array = int(sizes[1]), int(sizes[2]), sizes[3] is None
    parts = ([] if is_array else [r"\d{1,18}"] * 2) + [_NUMBER] * has_values
    entry = r"[ \t]+".join(parts)
    faulty = re.compile(rf"^(?![ \t]*(?:{entry}[ \t]*)?$).+", re.MULTILINE | re.IGNORECASE | re.ASCII)
    if bad := faulty.search(body, sizes.end()):
        line = body.count("\n", 0, bad.start()) + 1
        wanted = ["a row", "a column"] * (not is_array) + ["one number, as 1.5"] * has_values
        raise InputError(f"line {line}: {bad[0].strip()[:40]!r} is not an entry. Give {', '.join(wanted)}")
    words = body[sizes.end() :].split()
    count = len(words) // len(parts)
    needed = int(sizes[3]) if not is_array else height * (height + sign) // 2 if sign else height * width
    if count != needed:
        way_out = "It is cut short" if count < needed else "Check the counts and the banner's symmetry"
        raise InputError(
            f"it is not valid: its counts call for {needed:,} entries, and it has {count:,}. {way_out}"
        )
    if is_array:  # column by column, from the diagonal down if it is symmetric
        columns, rows = np.triu_indices(height, sign < 0) if sign else np.divmod(np.arange(count), height)
        return rows, columns, words
    rows, columns = (np.array(words[at :: len(parts)], np.int64) - 1 for at in (0, 1))
    for at in np.flatnonzero((rows < 0) | (rows >= height) | (columns < 0) | (columns >= width))[:1]:
        raise InputError(f"{_place(rows[at], columns[at])} lies outside {height}×{width}. Count from 1")
    return rows, columns, words[2::3] if has_values else ["1"] * count


def _exact_values(rows: np.ndarray, columns: np.ndarray, numbers: list[str], dtype: str) -> np.ndarray:
    """Python's integers or float64, in which entries can be added and negated before they must fit."""

    def read(texts: list[str]) -> np.ndarray:
        is_integer = DTYPES[dtype].is_integer
        return np.array(whole_numbers(texts), object) if is_integer else floats(texts, "float64")

    try:
        return read(numbers)
    except (ValueError, ArithmeticError):
        for row, column, number in zip(rows, columns, numbers, strict=True):
            try:
                read([number])
            except (ValueError, ArithmeticError):
                raise InputError(f"{_place(row, column)}: {misfit_text(number[:40], dtype)}") from None
        raise


@np.errstate(all="ignore")
def _summed(entries: Entries, width: int, notes: list[str]) -> Entries:
    rows, columns, values = entries
    if np.diff(np.sort(rows * width + columns)).all():
        return entries
    positions, first, which = np.unique(rows * width + columns, return_index=True, return_inverse=True)
    repeats = np.setdiff1d(np.arange(len(values)), first)
    notes.append(
        f"Entries that repeat a position were added up: {len(repeats):,}, the first at "
        f"{_place(rows[repeats[0]], columns[repeats[0]])}."
    )
    sums = np.zeros(len(positions), values.dtype)
    np.add.at(sums, which, values)
    return positions // width, positions % width, sums


def _mirrored(entries: Entries, width: int, sign: int, notes: list[str]) -> Entries:
    """An entry whose mirror image is listed too stands as it is written."""
    rows, columns, values = entries
    _, here, there = np.intersect1d(rows * width + columns, columns * width + rows, True, return_indices=True)
    is_number = values[here] == values[here]  # NaN mirrors itself
    differs = (values[here] != sign * values[there]) & is_number & (here != there)
    for at in np.flatnonzero(differs)[:1]:
        one, other = here[at], there[at]
        raise InputError(
            f"{_place(rows[one], columns[one])} is {values[one]} and {_place(rows[other], columns[other])} is "
            f"{values[other]}, against the banner's symmetry. Mend one, or write `general` in the banner"
        )
    alone = np.ones(len(values), bool)
    alone[here] = False
    if (here != there).any():
        notes.append("Entries that both triangles list were taken as they are written.")
    images = (columns[alone], rows[alone], sign * values[alone])
    rows, columns, values = (np.concatenate(pair) for pair in zip(entries, images, strict=True))
    return rows, columns, values


def _dense(entries: Entries, shape: tuple[int, int], dtype: str) -> np.ndarray:
    rows, columns, values = entries
    for at in np.flatnonzero(misfits(values, dtype))[:1]:
        raise InputError(f"{_place(rows[at], columns[at])}: {misfit_text(values[at], dtype)}")
    matrix = np.zeros(shape, DTYPES[dtype].element)
    matrix[rows, columns] = cast(values + 0, dtype)  # a mirrored 0 is not −0
    return matrix


def _place(row: int, column: int) -> str:
    return f"row {row + 1}, column {column + 1}"
