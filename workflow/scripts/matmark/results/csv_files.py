"""A run's CSV files. No text in them becomes a formula when a spreadsheet opens them."""

import csv
import gzip
import io
import math
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import msgspec

from matmark.errors import InputError
from matmark.files import write_bytes
from matmark.results.row import SUMMARY_COLUMNS, Row

SAMPLES, COMPRESSED_SAMPLES = "timings.csv", "timings.csv.gz"
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_SAVED_AGAIN = (
    "A spreadsheet has probably saved it again, which also rounds its numbers. Restore the original. "
    "For a run of your own, delete the file and run again: nothing is measured twice"
)
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?(e[+-][0-9]+)?")


def protect(text: str) -> str:
    """Puts an apostrophe before a would-be formula, and before one that is already protected."""
    is_formula = text.lstrip("'").startswith(_FORMULA_STARTS) and not _NEGATIVE_NUMBER.fullmatch(text)
    return f"'{text}" if is_formula else text


def _restore(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell.lstrip("'").startswith(_FORMULA_STARTS) else cell


def csv_text(columns: Sequence[str], lines: Iterable[Iterable[object]]) -> str:
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    for line in (columns, *lines):
        writer.writerow([protect(cell) if isinstance(cell, str) else cell for cell in line])
    return buffer.getvalue()


def rounded(value: float) -> float:
    """To more digits than any measurement has."""
    return float(f"{value:.7g}")


def write_rows(path: Path, rows: Iterable[Row], columns: Sequence[str] = SUMMARY_COLUMNS) -> None:
    def cell(row: Row, column: str) -> object:
        value = getattr(row, column)
        if column in ("median_s", "throughput") and not value:
            return None
        return f"{value:.7g}" if isinstance(value, float) and column not in ("alpha", "beta") else value

    write_bytes(path, csv_text(columns, ([cell(row, each) for each in columns] for row in rows)).encode())


def read_records(path: Path) -> list[dict[str, str]]:
    """Every cell as the text that it was before it was protected."""
    csv.field_size_limit(2**31 - 1)  # a compiler can have much to say
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            records = list(csv.DictReader(file))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (UnicodeDecodeError, csv.Error):
        raise InputError(f"{path}: this is not a CSV file in UTF-8. {_SAVED_AGAIN}") from None
    if records and (separator := re.search("[;\t]", next(iter(records[0])))):
        name = "semicolons" if separator[0] == ";" else "tabs"
        raise InputError(f"{path}: its cells are separated by {name}, not commas. {_SAVED_AGAIN}")
    for number, record in enumerate(records, 1):
        if None in record or None in record.values():
            raise InputError(f"{path}: row {number} does not have a cell for each column")
    return [{column: _restore(cell) for column, cell in record.items()} for record in records]


def read_rows(path: Path) -> Iterator[Row]:
    """Of summary.csv or ceilings.csv. A column that an older run lacks has its default."""
    for number, record in enumerate(read_records(path), 1):
        filled = {column: record[column] for column in SUMMARY_COLUMNS if record.get(column)}
        if "ceiling" in record:
            filled |= {"experiment": "ceilings", "variant": record["ceiling"], "role": "probe"}
        try:
            row = msgspec.convert(filled, Row, strict=False)
            msgspec.json.decode(row.params, type=dict)
        except msgspec.DecodeError as error:
            raise InputError(f"{path}: row {number}: {error}") from None
        if row.is_ok and not (0 < row.median_s < math.inf and 0 < row.throughput < math.inf):
            raise InputError(f"{path}: row {number} is ok, but has no positive median_s and throughput")
        yield row


def read_samples(folder: Path) -> bytes:
    """The content of timings.csv, which a published run holds compressed."""
    if not (packed := folder / COMPRESSED_SAMPLES).exists():
        return (folder / SAMPLES).read_bytes()
    try:
        return gzip.decompress(packed.read_bytes())
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{packed}: it is damaged ({error}). Restore it, or publish the run again") from None


def write_compressed_samples(folder: Path, content: bytes) -> None:
    """Without a date, so that the same samples are the same bytes."""
    with gzip.GzipFile(folder / COMPRESSED_SAMPLES, "wb", mtime=0) as file:
        file.write(content)
