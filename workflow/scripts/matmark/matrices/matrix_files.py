"""The user's matrices, from .npy, .bin, Matrix Market and delimited text. docs/matrices.md has the rules."""

import gzip
import hashlib
import struct
import tokenize
import zlib
from pathlib import Path

import numpy as np

from matmark.dtypes import DTYPES
from matmark.errors import InputError, placing
from matmark.matrices.fitting import fit_matrix
from matmark.matrices.matrix_market import BANNER, parse_matrix_market
from matmark.matrices.text_numbers import parse_table
from matmark.matrices.text_table import find_table

_BIN_HEADER = struct.Struct("<II")
_FORMATS = "Save the matrix as .npy, .bin, .mtx, .csv or .tsv"
_OTHER_FORMATS = {
    b"PK\x03\x04": "a zip archive, such as .npz or a workbook",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"MATLAB 5": "a MATLAB file",
    b"\x89HDF": "an HDF5 file",
    **{bytes([0x80, protocol]): "a pickle, which is never loaded" for protocol in range(2, 6)},
}


def read_matrix(path: Path, dtype: str) -> np.ndarray:
    """The matrix in a file, in the given dtype. Raises InputError if it is not one."""
    try:
        with placing(f"{path}: "):
            return _read(path, dtype)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except MemoryError:
        raise InputError(f"{path}: as a dense matrix it does not fit in memory") from None


def values_sha256(matrix: np.ndarray) -> str:
    return hashlib.sha256(np.ascontiguousarray(matrix).view(np.uint8)).hexdigest()


def _read(path: Path, dtype: str) -> np.ndarray:
    with path.open("rb") as file:
        start = file.read(128)
    if not start:
        raise InputError("the file is empty")
    if start.startswith(np.lib.format.MAGIC_PREFIX):
        return _read_npy(path, start, dtype)
    if path.suffix.lower() == ".bin":
        return _read_bin(path, start, dtype)
    for signature, what in _OTHER_FORMATS.items():
        if start.startswith(signature):
            raise InputError(f"this is {what}. {_FORMATS}")
    if path.suffix.lower() == ".npy":
        raise InputError("it does not begin as a .npy file does. Write it with numpy.save")
    text = _read_text(path)
    if banner := BANNER.match(text):
        return parse_matrix_market(banner, dtype)
    if {".mtx", ".mm"} & {each.lower() for each in path.suffixes}:
        raise InputError("its first line must be a banner, as '%%MatrixMarket matrix array real general'")
    return parse_table(find_table(text), dtype)


def _read_npy(path: Path, start: bytes, dtype: str) -> np.ndarray:
    try:
        matrix = np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, EOFError, SyntaxError, OverflowError, tokenize.TokenError) as error:
        if b"|O" in start:
            raise InputError("it holds Python objects, which are never unpickled. Save numbers") from None
        raise InputError(f"this .npy file is damaged or cut short ({error})") from None
    if matrix.ndim != 2 or matrix.size == 0:
        raise InputError(f"its shape is {matrix.shape}. A matrix has rows and columns, at least one of each")
    if dtype == "bfloat16" and matrix.dtype == np.dtype("V2"):  # .npy has no name for the type
        return np.asarray(matrix).view(DTYPES[dtype].element)
    return fit_matrix(np.asarray(matrix), dtype)


def _read_bin(path: Path, header: bytes, dtype: str) -> np.ndarray:
    found_bytes, element = path.stat().st_size, DTYPES[dtype].element
    if len(header) < _BIN_HEADER.size:
        raise InputError(f"it has {found_bytes} bytes, but the counts of rows and columns alone take 8")
    rows, columns = _BIN_HEADER.unpack_from(header)
    needed_bytes = _BIN_HEADER.size + rows * columns * element.itemsize
    if found_bytes != needed_bytes:
        raise InputError(
            f"its header says {rows}×{columns}, which takes {needed_bytes} bytes as {dtype}, but the file "
            f"has {found_bytes}. Check the dtype, and that it begins with two little-endian uint32"
        )
    if rows * columns == 0:
        raise InputError(f"its header says {rows}×{columns}. A matrix has at least one row and one column")
    bits = np.memmap(path, f"<u{element.itemsize}", "r", _BIN_HEADER.size, (rows, columns))
    return np.asarray(bits, f"=u{element.itemsize}").view(element)


def _read_text(path: Path) -> str:
    from bs4 import UnicodeDammit

    content = path.read_bytes()
    if content.startswith(b"\x1f\x8b"):
        try:
            content = gzip.decompress(content)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"this gzip file is damaged or cut short ({error})") from None
    text = UnicodeDammit(content, user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup or ""
    if "\0" in text:
        raise InputError(f"this is not text, or it is UTF-16 without a byte-order mark. {_FORMATS}")
    return text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
