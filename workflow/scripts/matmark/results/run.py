"""A finished run, and reading its folder."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from matmark.errors import InputError
from matmark.problems.verify import ErrorMap
from matmark.results.csv_files import read_rows
from matmark.results.grouping import (
    by_case,
    by_device,
    device_order,
    group_by,
    groups,
    natural,
    position,
    series_order,
)
from matmark.results.manifest import decode, read_manifest, with_ladder
from matmark.results.row import CaseKey, Row
from matmark.text import counted

RESULTS = Path("results")
PUBLISHED = RESULTS / "published"


@dataclass(frozen=True)
class Run:
    name: str
    rows: list[Row]
    manifest: dict[str, Any]
    error_maps: dict[str, ErrorMap] = field(default_factory=dict)
    ceilings: list[Row] = field(default_factory=list)

    @cached_property
    def probes(self) -> dict[tuple[tuple[str, str], str], list[Row]]:
        """Those that are ok, by hardware and unit."""
        return group_by((x for x in self.ceilings if x.is_ok), lambda row: (row.hardware_key, row.ceiling))

    @cached_property
    def timed(self) -> list[Row]:
        return [row for row in self.rows if row.is_ok]

    @cached_property
    def experiments(self) -> dict[str, list[Row]]:
        return group_by(self.rows, lambda row: row.experiment)

    @cached_property
    def timed_by_case(self) -> dict[CaseKey, list[Row]]:
        return group_by(self.timed, lambda row: row.case)

    @cached_property
    def devices(self) -> list[Row]:
        """One row of each device, to name it by."""
        return [same[0] for same in by_device(self.rows)]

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
        devices = self.nodes.get(row.node_class, {}).get("devices") or []
        return next((x for x in devices if f"{x.get('backend')}:{x.get('index')}" == row.device_id), {})

    def caveat(self, row: Row) -> str:
        """What the manifest holds against the row's driver."""
        return str(self.device_facts(row).get("caveat") or "")

    def warnings(self, row: Row) -> list[str]:
        """A row's own, without its driver's caveat, which is said once for all its rows."""
        return [part for part in row.warnings.replace(self.caveat(row), "").split("; ") if part]


def tally(rows: list[Row]) -> str:
    statuses = group_by(sorted(rows, key=lambda row: (not row.is_ok, row.status)), lambda row: row.status)
    counts = ", ".join(f"{len(same):,} {status}" for status, same in statuses.items())
    return counted(len(rows), "row") + (f": {counts}" if counts else "")


def find_run(name_or_folder: str) -> Path:
    """A name under results/ or results/published/, or any folder."""
    for folder in (RESULTS / name_or_folder, Path(name_or_folder), PUBLISHED / name_or_folder):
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
    maps_file, ceilings_file = folder / "error_maps.json", folder / "ceilings.csv"
    error_maps = decode(maps_file, dict[str, ErrorMap]) if maps_file.exists() else {}
    rows = related(with_ladder(read_rows(folder / "summary.csv"), manifest), manifest)
    ceilings = read_rows(ceilings_file) if ceilings_file.exists() else ()
    in_order = sorted(ceilings, key=lambda row: (device_order(row), row.ceiling))
    name = str(manifest.get("run") or folder.name)
    return Run(name, _ordered(_with_series(rows), manifest), manifest, error_maps, in_order)


def related(rows: Iterable[Row], manifest: dict[str, Any]) -> list[Row]:
    """The same rows in the same order, each with what it has from its experiment."""
    rows = list(rows)
    baselines = baselines_of(manifest)
    dtypes = Counter(experiment for experiment, _ in {(row.experiment, row.dtypes) for row in rows})
    return [
        replace(
            row,
            is_baseline=row.variant == baselines.get(row.experiment),
            dtype_note=row.dtypes if dtypes[row.experiment] > 1 else "",
        )
        for row in rows
    ]


def baselines_of(manifest: dict[str, Any]) -> dict[str, str]:
    """By experiment, for those that name one."""
    return {
        str(each.get("name")): each["baseline"] for each in _experiments(manifest) if each.get("baseline")
    }


def _experiments(manifest: dict[str, Any]) -> list[dict[str, Any]]:
    return (manifest.get("config") or {}).get("experiments") or []


def _with_series(rows: Iterable[Row]) -> Iterator[Row]:
    """Default params may change with the shape, so only those that vary within a case split a variant."""
    for same in groups(rows, lambda row: (row.experiment, row.device_key, row.variant)):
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
            yield replace(row, series=", ".join([row.variant, *labels, *["1 thread"] * row.is_one_thread]))


def _ordered(rows: Iterable[Row], manifest: dict[str, Any]) -> list[Row]:
    """Experiments as the config lists them, so that the order of the file's lines changes nothing."""
    listed = [str(each.get("name")) for each in _experiments(manifest)]

    def order(row: Row) -> tuple[object, ...]:
        case = (
            natural(row.dtypes),
            row.size,
            row.shape,
            [letter != "r" for letter in row.layout],
            str(row.case),
        )
        return (position(row.experiment, listed), row.experiment, case, device_order(row), series_order(row))

    return sorted(rows, key=order)
