"""The text of a user's file, which may be gzipped."""

import gzip
import zlib
from pathlib import Path
from typing import IO

import numpy as np

from matmark.errors import InputError

_MOST_UNPACKED_BYTES = 1 << 30
_MOST_LINES = 50_000_000


def read_text(path: Path, most_bytes: int | None = None) -> str:
    """With plain newlines. Raises OSError or InputError, and leaves naming the file to the caller.

    Without `most_bytes`, the limits are those of a matrix.
    """
    from bs4 import UnicodeDammit

    encodings = ["utf-8", "cp1252", "latin-1"]  # every 8-bit code page has the same digits
    text = UnicodeDammit(_content(path, most_bytes), user_encodings=encodings).unicode_markup or ""
    if "\0" in text:
        raise InputError("this is not text, or it is UTF-16 without a byte-order mark. Save it as UTF-8 text")
    return text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")


def _content(path: Path, most_bytes: int | None) -> bytes:
    with path.open("rb") as file:
        if not (start := file.read(2)):
            raise InputError("the file is empty")
    is_packed = start == b"\x1f\x8b"
    try:
        with gzip.open(path) if is_packed else path.open("rb") as content:
            _check_size(content, is_packed, most_bytes)
            content.seek(0)
            return content.read()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"this gzip file is damaged or cut short ({error})") from None


def _check_size(content: IO[bytes] | gzip.GzipFile, is_packed: bool, most_bytes: int | None) -> None:
    """Keeps nothing, so that a file past the limits costs no memory."""
    lines = 0
    while chunk := content.read(1 << 20):
        lines += max(int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == end)) for end in b"\n\r")
        if most_bytes and content.tell() > most_bytes:
            raise InputError(f"it has more than {most_bytes:,} bytes of text. Shorten it")
        if is_packed and content.tell() > _MOST_UNPACKED_BYTES:
            raise InputError(
                f"it unpacks to more than {_MOST_UNPACKED_BYTES >> 30} GiB. Save so large a matrix as .npy"
            )
        if lines > _MOST_LINES:
            raise InputError(f"it has more than {_MOST_LINES:,} lines. Save so large a matrix as .npy")
