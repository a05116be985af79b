"""The kinds of node that a cluster's jobs go to."""

import argparse
import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from matmark.errors import InputError

NODE_DEFAULTS: dict[str, Any] = {"account": None, "cpu_nodes": {}, "node_classes": []}
ANY_GPU = "any"


@dataclass(frozen=True)
class NodeClass:
    name: str = ""
    partition: str | None = None
    account: str | None = None
    gpu: str | None = None  # the scheduler's name for the type, or ANY_GPU
    gpus: int = 1
    constraint: str | None = None
    qos: str | None = None
    extra: str = ""  # further options for the scheduler, as a shell would read them
    setup: str = ""
    threads: int = 4
    exclusive: bool = True
    devices: tuple[str, ...] | None = None  # in place of the config's
    max_minutes: int | None = None
    max_memory_gb: float | None = None


@dataclass(frozen=True)
class Cluster:
    classes: dict[str, NodeClass]
    cpu_nodes: NodeClass  # for inputs, references and the report

    def node_class(self, name: str | None) -> NodeClass:
        return self.cpu_nodes if name is None else self.classes[name]


def read_cluster(document: Mapping[str, Any]) -> Cluster | None:
    """None for this machine. `document` has passed the schema."""
    account = {"account": document["account"]}
    classes = {
        entry["name"]: _node_class(account | entry, f"node_classes[{index}]")
        for index, entry in enumerate(document["node_classes"])
    }
    cpu_nodes = _node_class(account | {"exclusive": False} | document["cpu_nodes"], "cpu_nodes")
    return Cluster(classes, cpu_nodes) if classes else None


def _node_class(entry: Mapping[str, Any], key: str) -> NodeClass:
    try:
        # Slurm's plugin hands the line to a shell, which is to find options in it and nothing else.
        extra = shlex.join(shlex.split(entry.get("extra", "")))
    except ValueError as error:
        raise InputError(f"{key}.extra: {str(error).lower()}. Write it as you would in a shell") from None
    return msgspec.convert({**entry, "extra": extra}, NodeClass)


def nodes_file_of_profile(command_line: Sequence[str]) -> Path | None:
    """The nodes.yaml in Snakemake's --profile. As the profile's `configfile`, any --configfile would hide it."""
    from snakemake.cli import get_profile_dir

    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--profile", action="append")
    profiles = parser.parse_known_args(command_line)[0].profile or [os.environ.get("SNAKEMAKE_PROFILE")]
    found = filter(None, map(get_profile_dir, filter(None, reversed(profiles))))
    return next((file for folder, _ in found if (file := folder / "nodes.yaml").is_file()), None)
