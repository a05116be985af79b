"""Matrix Market files, through SciPy."""

import io
import re

import numpy as np

from matmark.errors import InputError
from matmark.matrices.fitting import fit_matrix

BANNER = re.compile(r"\s*%%?MatrixMarket[ \t]+matrix[ \t]+(\w+)[ \t]+(\S+)[ \t]+(\S+).*", re.IGNORECASE)
_COMMENTS = re.compile(r"^[ \t]*%.*", re.MULTILINE)
_SIZES = re.compile(r"\s*(\d+)[ \t]+(\d+)([ \t]+\d+)?[ \t]*$", re.MULTILINE)
_REAL = r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf(?:inity)?|nan)"
_WHOLE = r"[-+]?\d{1,18}"  # fits SciPy's int64
_MOST_ELEMENTS = 2**32


def parse_matrix_market(banner: re.Match[str], dtype: str) -> np.ndarray:
    import scipy.io

    storage, field, symmetry = (word.lower() for word in banner.groups())
    if field == "complex":
        raise InputError("it holds complex numbers. Save the real and imaginary parts as two matrices")
    # Emptied lines stay, so that messages can count them.
    body = "\n" * banner[0].count("\n") + _COMMENTS.sub("", banner.string[banner.end() :])
    if (sizes := _SIZES.match(body)) is None:
        raise InputError("the line with the counts of rows and columns is missing after the banner")
    if not 0 < int(sizes[1]) * int(sizes[2]) <= _MOST_ELEMENTS:
        raise InputError(f"it is {sizes[1]}×{sizes[2]}. A dense matrix here has from 1 to 2^32 elements")

    # SciPy reads a number as far as it makes sense, so 1,5 and an integer file's 1.5 would both give 1.
    indices = [r"\d+"] * 2 if storage == "coordinate" else []
    if field.endswith("integer"):
        field = "real" if _first_bad_line(body, sizes.end(), [*indices, _WHOLE]) else "integer"
    words = indices if field == "pattern" else [*indices, _REAL]
    if field != "integer" and (bad := _first_bad_line(body, sizes.end(), words)):
        line = body.count("\n", 0, bad.start()) + 1
        wanted = ["a row", "a column"][: len(indices)] + ["one number, as 1.5"] * (field != "pattern")
        raise InputError(f"line {line}: '{bad[0].strip()[:40]}' is not an entry. Give {', '.join(wanted)}")

    unsigned_body = body.replace("+", "")
    content = f"%%MatrixMarket matrix {storage} {field} {symmetry}{unsigned_body}\n".encode()
    try:
        matrix = scipy.io.mmread(io.BytesIO(content))
    except (ValueError, OverflowError, RuntimeError) as error:
        raise InputError(f"this Matrix Market file is not valid: {error}") from None
    return fit_matrix(matrix if isinstance(matrix, np.ndarray) else matrix.toarray(), dtype)


def _first_bad_line(body: str, start: int, words: list[str]) -> re.Match[str] | None:
    entry = r"[ \t]+".join(words)
    pattern = re.compile(rf"^(?![ \t]*(?:{entry}[ \t]*)?$).+", re.MULTILINE | re.IGNORECASE | re.ASCII)
    return pattern.search(body, start)
