"""The whole configuration: the defaults, then the user's file, then --config."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from matmark.catalog.auto import AUTO
from matmark.catalog.descriptors import load_catalog
from matmark.catalog.variant import Variant
from matmark.config.experiment import Experiment, read_experiment
from matmark.config.figures import check_figures
from matmark.config.intended_types import with_intended_types
from matmark.config.nodes import NODE_DEFAULTS, Cluster, read_cluster
from matmark.config.shapes import check_count
from matmark.documents import read_yaml, suggestion, validate
from matmark.errors import InputError, placing
from matmark.measure.bench import Settings
from matmark.paths import DEFAULT_CONFIG, expand_home


@dataclass(frozen=True)
class Config:
    run: str
    devices: tuple[str, ...]
    each_gpu: bool  # whether identical GPUs are all measured
    cluster: Cluster | None  # None for this machine
    kernel_dirs: tuple[str, ...]
    budget_s: float
    settings: Settings
    retry: str | None  # which finished rows to measure again
    experiments: tuple[Experiment, ...]  # those to run now
    document: dict[str, Any]  # every key, resolved, and all experiments
    ceilings: bool = False  # whether the hardware's are measured

    @property
    def files_read(self) -> list[str]:
        """For each text file, what was read and what was skipped."""
        return list(dict.fromkeys(text for each in self.experiments for text in each.files_read))


def load_config(
    given: Mapping[str, Any], file_name: str = "config/config.yaml", command_line_keys: Collection[str] = ()
) -> tuple[Config, list[Variant]]:
    """`given` replaces the defaults key by key. The other arguments let a message say where a fault is."""
    ours = {key: value for key, value in given.items() if key != "extra"}  # that is for the user's own rules
    document = with_intended_types(NODE_DEFAULTS | read_yaml(DEFAULT_CONFIG) | ours)
    with _blaming(file_name, command_line_keys):
        _validate(document)
        folders = tuple(_kernel_folders(document))
    if "sample_s" in given and ("sample_s" in command_line_keys or "experiments" not in given):
        for entry in document["experiments"]:  # it was said later than theirs
            entry.pop("sample_s", None)
    catalog = load_catalog(folders)
    with _blaming(file_name, command_line_keys):
        names = [entry["name"] for entry in document["experiments"]]
        if document["only"] not in (None, *names):
            raise InputError(
                f"only: '{document['only']}' is not an experiment. {suggestion(document['only'], names)}"
            )
        check_figures(document["figures"], names, [AUTO, *(variant.name for variant in catalog)])
        resolved = {
            "run": f"{document['run']}-{document['size']}" if document["size"] else document["run"],
            "cluster": read_cluster(document),
            "kernel_dirs": folders,
            "settings": document,
            "experiments": list(_selected_experiments(document, catalog)),
            "document": document,
        }
    return msgspec.convert(document | resolved, Config), catalog


def with_nodes_file(given: Mapping[str, Any], path: Path) -> dict[str, Any]:
    """A profile's nodes.yaml supplies the keys that the config leaves empty."""
    nodes = read_yaml(path)
    with placing(f"{path}: "):
        if not isinstance(nodes, dict):
            raise InputError("it holds no settings. List the cluster's nodes under `node_classes`")
        nodes = with_intended_types(nodes)
        _validate(nodes)
        read_cluster(NODE_DEFAULTS | nodes)
    return nodes | {key: value for key, value in given.items() if value or key not in NODE_DEFAULTS}


@contextmanager
def _blaming(file_name: str, command_line_keys: Collection[str]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        key = re.split(r"[.\[:]", str(error), maxsplit=1)[0]
        raise InputError(f"{'--config' if key in command_line_keys else file_name}: {error}") from None


def _validate(document: dict[str, Any]) -> None:
    validate(document, "config")
    for key in ("experiments", "node_classes"):
        names = [entry["name"] for entry in document.get(key, ())]
        if twice := [index for index, name in enumerate(names) if name in names[:index]]:
            raise InputError(f"{key}[{twice[0]}].name: '{names[twice[0]]}' is used twice. Rename one")


def _kernel_folders(document: dict[str, Any]) -> Iterator[str]:
    for index, name in enumerate(document["kernel_dirs"]):
        if not expand_home(name).is_dir():
            raise InputError(
                f"kernel_dirs[{index}]: there is no folder '{name}'. Paths start at {Path.cwd()}"
            )
        yield str(expand_home(name))


def _selected_experiments(document: dict[str, Any], catalog: list[Variant]) -> Iterator[Experiment]:
    """The others are checked too, and so are the shapes that `size` replaces."""
    size, rows = document["size"], 0
    for index, entry in enumerate(document["experiments"]):
        is_selected = document["only"] in (None, entry["name"])
        if size and is_selected and "inputs" in entry:
            raise InputError(
                f"size: the files of '{entry['name']}' have their own. Choose another with only=NAME"
            )
        with placing(f"experiments[{index}]."):
            experiment = read_experiment(entry, catalog, document)
            with placing("sweep: " if experiment.sweep else "shapes: " if "shapes" in entry else "inputs: "):
                check_count(rows := rows + experiment.row_count(catalog), "rows")
            if is_selected:
                yield read_experiment(entry | {"shapes": [size]}, catalog, document) if size else experiment
