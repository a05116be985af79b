"""Copying a run to where it can be committed."""

import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

from matmark.errors import InputError
from matmark.files import write_json
from matmark.results.csv_files import csv_text, read_records, read_samples, write_compressed_samples
from matmark.results.privacy import Scrubber
from matmark.results.run import PUBLISHED, load_run

_FREE_TEXT_COLUMNS = ("reason", "warnings")
_SERIAL_NUMBERS = ("uuid", "pci_address")  # the `hardware` column has what they were needed for


def publish(source: Path, name: str, replace: bool) -> Path:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}", name):
        raise InputError(f"'{name}' is not a name for a published run. Use letters, digits, '.', '-' and '_'")
    target = PUBLISHED / name
    if target.exists() and not replace:
        raise InputError(f"{target} exists. Choose another name, or give --force to replace it")
    run = load_run(source)
    if not run.rows:
        raise InputError(f"{source} has no rows to publish")
    try:
        PUBLISHED.mkdir(parents=True, exist_ok=True)
        # Outside results/published/, so that half a run is never found there.
        with tempfile.TemporaryDirectory(dir=PUBLISHED.parent, prefix=".publishing-") as staging:
            draft = Path(staging) / "new"
            _write_clean_copy(source, run.manifest | {"run": name}, draft)
            if target.exists():
                target.rename(Path(staging) / "old")
            draft.rename(target)
    except OSError as error:
        raise InputError(f"{error.filename or target}: {error.strerror}") from None
    return target


def _write_clean_copy(source: Path, manifest: dict[str, Any], draft: Path) -> None:
    draft.mkdir()
    scrubber = Scrubber(manifest)
    classes = _class_names(manifest, scrubber)
    nodes = {classes[name]: _anonymous(node) for name, node in (manifest.get("nodes") or {}).items()}
    write_json(
        draft / "manifest.json", scrubber.document(manifest | {"nodes": nodes}) | {"run": manifest["run"]}
    )

    for name in ("summary.csv", "ceilings.csv"):
        if (source / name).exists() and (records := read_records(source / name)):
            (draft / name).write_bytes(_clean_table(records, scrubber, classes).encode())

    write_compressed_samples(draft, read_samples(source))
    if (source / "error_maps.json").exists():
        shutil.copyfile(source / "error_maps.json", draft / "error_maps.json")


def _clean_table(records: list[dict[str, str]], scrubber: Scrubber, classes: dict[str, str]) -> str:
    for record in records:
        record |= {column: scrubber.text(record[column]) for column in _FREE_TEXT_COLUMNS if column in record}
        if "node_class" in record:
            record["node_class"] = classes.get(record["node_class"], record["node_class"])
        if "output" in record:
            record["output"] = ""  # the matrices stay behind
    return csv_text(list(records[0]), (record.values() for record in records))


def _class_names(manifest: dict[str, Any], scrubber: Scrubber) -> dict[str, str]:
    """A class of nodes may be named after its host."""
    return {
        name: name if name == "local" or scrubber.text(name) == name else f"nodes{number}"
        for number, name in enumerate(manifest.get("nodes") or {}, 1)
    }


def _anonymous(node: dict[str, Any]) -> dict[str, Any]:
    devices = [
        each | {key: "" for key in _SERIAL_NUMBERS if key in each} for each in node.get("devices") or []
    ]
    return {key: value for key, value in node.items() if key != "host"} | {"devices": devices}
