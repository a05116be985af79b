"""Reading a run's folder."""

import csv
import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from matmark.cells import restore
from matmark.errors import InputError
from matmark.problems.verify import ErrorMap
from matmark.report.rows import CaseKey, Probe, Row, by_case, by_device, device_order, group_by, series_order

FORMAT_VERSION = 1
RESULTS = Path("results")
PUBLISHED = RESULTS / "published"

Line = TypeVar("Line", bound=Row)


@dataclass(frozen=True)
class Run:
    name: str
    rows: list[Row]
    manifest: dict[str, Any]
    error_maps: dict[str, ErrorMap]
    ceilings: list[Probe] = field(default_factory=list)

    @cached_property
    def probes(self) -> dict[tuple[tuple[str, str], str], list[Probe]]:
        """Those that are ok, by hardware and unit."""
        return group_by(
            (x for x in self.ceilings if x.is_ok), lambda probe: (probe.hardware_key, probe.ceiling)
        )

    @cached_property
    def timed(self) -> list[Row]:
        return [row for row in self.rows if row.is_ok]

    @cached_property
    def experiments(self) -> dict[str, list[Row]]:
        return group_by(self.rows, lambda row: row.experiment)

    @cached_property
    def timed_by_case(self) -> dict[CaseKey, list[Row]]:
        return group_by(self.timed, lambda row: row.case)

    @property
    def config(self) -> dict[str, Any]:
        return self.manifest.get("config") or {}

    @property
    def nodes(self) -> dict[str, dict[str, Any]]:
        return self.manifest.get("nodes") or {}

    @property
    def command(self) -> str:
        return str(self.manifest.get("command") or "")

    def device_facts(self, row: Row) -> dict[str, Any]:
        """What the manifest says of a row's device."""
        for device in self.nodes.get(row.node_class, {}).get("devices") or []:
            if f"{device.get('backend')}:{device.get('index')}" == row.device_id:
                return dict(device)
        return {}


def find_run(name_or_folder: str) -> Path:
    """A name under results/ or results/published/, or any folder."""
    places = (RESULTS / name_or_folder, Path(name_or_folder), PUBLISHED / name_or_folder)
    for folder in places:
        if (folder / "summary.csv").is_file():
            return folder
    known = [
        file.parent.relative_to(RESULTS).as_posix()
        for parent in (RESULTS, PUBLISHED)
        for file in sorted(parent.glob("*/summary.csv"))
    ]
    way_out = f"Choose from: {', '.join(known)}" if known else "Name a folder that has one"
    raise InputError(f"'{name_or_folder}' is not a finished run: it has no summary.csv. {way_out}")


def load_run(folder: Path) -> Run:
    manifest = read_manifest(folder)
    maps_file = folder / "error_maps.json"
    error_maps = _decode(maps_file, dict[str, ErrorMap]) if maps_file.exists() else {}
    rows = _ordered(_with_series(list(_read_rows(folder / "summary.csv", Row))), manifest)
    probes_file = folder / "ceilings.csv"
    probes = _read_rows(probes_file, Probe) if probes_file.exists() else ()
    ceilings = sorted(probes, key=lambda probe: (device_order(probe), probe.ceiling))
    return Run(str(manifest.get("run") or folder.name), rows, manifest, error_maps, ceilings)


def read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / "manifest.json"
    manifest: dict[str, Any] = _decode(path, dict[str, Any])
    version = manifest.get("format_version")
    if not isinstance(version, int):
        raise InputError(f"{path}: it has no format_version, so matmark did not write it")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path}: format_version {version} is newer than this matmark reads ({FORMAT_VERSION}). "
            "Update matmark"
        )
    return manifest


def read_table(path: Path) -> list[dict[str, str]]:
    """Every cell as the text that it was before it was protected."""
    csv.field_size_limit(2**31 - 1)  # a compiler can have much to say
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            records = list(csv.DictReader(file))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (UnicodeDecodeError, csv.Error):
        raise InputError(f"{path}: this is not a CSV file in UTF-8") from None
    for number, record in enumerate(records, 1):
        if None in record or None in record.values():
            raise InputError(f"{path}: row {number} does not have a cell for each column")
    return [{column: restore(cell) for column, cell in record.items()} for record in records]


def _decode(path: Path, shape: Any) -> Any:
    try:
        return msgspec.json.decode(path.read_bytes(), type=shape)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except msgspec.DecodeError as error:
        raise InputError(f"{path}: this is not as matmark writes it: {error}") from None


def _read_rows(path: Path, kind: type[Line]) -> Iterator[Line]:
    columns = {each.name for each in fields(kind)} - {"series"}
    for number, record in enumerate(read_table(path), 1):
        filled = {column: cell for column, cell in record.items() if cell and column in columns}
        try:
            row = msgspec.convert(filled, kind, strict=False)
            msgspec.json.decode(row.params, type=dict)
        except msgspec.DecodeError as error:
            raise InputError(f"{path}: row {number}: {error}") from None
        if row.is_ok and not (0 < row.median_s < math.inf and 0 < row.throughput < math.inf):
            raise InputError(f"{path}: row {number} is ok, but has no positive median_s and throughput")
        yield row


def _with_series(rows: list[Row]) -> list[Row]:
    """Default params may change with the shape, so only those that vary within a case split a variant."""
    named = []
    for same in group_by(rows, lambda row: (row.experiment, row.device_key, row.variant)).values():
        varying = {
            name
            for case in by_case(same)
            for row in case
            for name, value in row.parameters.items()
            if any(other.parameters.get(name) != value for other in case)
        }
        for row in same:
            labels = [
                f"{name}={json.dumps(value)}"
                for name, value in row.parameters.items()
                if name in varying and not (name == "threads" and row.is_one_thread)
            ]
            labels += ["1 thread"] * row.is_one_thread
            named.append(replace(row, series=", ".join([row.variant, *labels])))
    return named


def _ordered(rows: list[Row], manifest: dict[str, Any]) -> list[Row]:
    """Experiments as the config lists them, so that the order of the file's lines changes nothing."""
    listed = [str(each.get("name")) for each in (manifest.get("config") or {}).get("experiments") or []]

    def order(row: Row) -> tuple[object, ...]:
        position = listed.index(row.experiment) if row.experiment in listed else len(listed)
        column_major = [letter != "r" for letter in row.layout]
        case = (row.size, row.shape, column_major, str(row.case))
        return (position, row.experiment, case, device_order(row), series_order(row))

    return sorted(rows, key=order)


def devices_of(run: Run) -> list[Row]:
    """One row of each device, to name it by."""
    return [same[0] for same in by_device(run.rows)]
