"""Knowing that a file is still what was written: a record carries its own hash, and a receipt those of others."""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from matmark.files import file_sha256, replacing

Record = TypeVar("Record")


@dataclass(frozen=True)
class _Sealed:
    seal: str | None = None  # version 0.1 wrote none


def write_sealed(path: Path, record: Any) -> None:
    """As a JSON object, whose first key holds the hash of the others."""
    rest = msgspec.json.encode(record, order="deterministic")[1:]
    with replacing(path, is_synced=False) as partial:  # what a power cut would leave fails its seal
        partial.write_bytes(b'{"seal":"%s",%s' % (hashlib.sha256(rest).hexdigest().encode(), rest))


def read_sealed(path: Path, record_type: type[Record]) -> Record | None:
    """None if the file is missing or damaged."""
    try:
        content = path.read_bytes()
        seal = msgspec.json.decode(content, type=_Sealed).seal
        is_whole = seal in (None, hashlib.sha256(content.partition(b",")[2]).hexdigest())
        return msgspec.json.decode(content, type=record_type) if is_whole else None
    except (FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError):
        return None


@dataclass(frozen=True)
class FileState:
    size_bytes: int
    mtime_ns: int
    sha256: str

    @classmethod
    def of(cls, file: Path, sha256: str | None = None) -> "FileState":
        status = file.stat()
        return cls(status.st_size, status.st_mtime_ns, sha256 or file_sha256(file))

    def holds_for(self, file: Path, thoroughly: bool = False) -> bool:
        """Matrices can take gigabytes, so one with the same size and time is read only if that is asked for."""
        if not file.is_file() or (status := file.stat()).st_size != self.size_bytes:
            return False
        is_trusted = file.suffix == ".npy" and status.st_mtime_ns == self.mtime_ns and not thoroughly
        return is_trusted or file_sha256(file) == self.sha256


@dataclass(frozen=True)
class _Receipt:
    origin: str  # what the files were made from
    files: dict[str, FileState]  # by their paths from the receipt's folder


def write_receipt(
    path: Path, files: Iterable[Path], origin: str = "", known_hashes: dict[Path, str] | None = None
) -> None:
    states = {
        os.path.relpath(file, path.parent): FileState.of(file, (known_hashes or {}).get(file))
        for file in files
    }
    write_sealed(path, _Receipt(origin, states))


def receipt_holds(path: Path, origin: str = "", thoroughly: bool = False) -> bool:
    receipt = read_sealed(path, _Receipt)
    if receipt is None or receipt.origin != origin:
        return False
    return all(state.holds_for(_beside(path, name), thoroughly) for name, state in receipt.files.items())


def files_in_receipt(path: Path) -> set[Path]:
    receipt = read_sealed(path, _Receipt)
    return {_beside(path, name) for name in receipt.files} if receipt else set()


def _beside(receipt: Path, name: str) -> Path:
    return Path(os.path.normpath(receipt.parent / name))
