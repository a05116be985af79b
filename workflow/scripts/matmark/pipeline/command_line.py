"""The config as its writer meant it, where Snakemake's command line makes something else of it."""

import argparse
import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import chdir
from pathlib import Path
from typing import Any

import yaml

from matmark.catalog.variant import Variant
from matmark.config.load import Config, load_config, with_nodes_file
from matmark.config.nodes import nodes_file_of_profile
from matmark.documents import read_yaml
from matmark.errors import InputError

_TEXT_KEYS = ("run", "only", "name", "baseline", "account", "partition", "kernel_dirs")


def config_of(workflow: Any, config: Mapping[str, Any]) -> tuple[Config, list[Variant]]:
    """`workflow` and `config` are Snakemake's objects of those names."""
    settings, is_main = workflow.config_settings, workflow.modifier.is_main_snakefile()
    # Under --directory, Snakemake has left the folder from which the command line's paths start.
    with chdir(os.environ.get("PWD", ".") if workflow.overwrite_workdir else "."):
        config, files = as_written(config, sys.argv[1:], settings.configfiles, is_main)
        if nodes_file := nodes_file_of_profile(sys.argv[1:]):
            config = with_nodes_file(config, nodes_file)
    return load_config(
        config, ", ".join(file.name for file in files) or "config/config.yaml", settings.config
    )


def as_written(
    config: Mapping[str, Any], words: Sequence[str], read_files: Sequence[Path], is_main: bool = True
) -> tuple[dict[str, Any], list[Path]]:
    """The config and its files. Snakemake drops all but the last --configfile and --config, and reads 1.10 as 1.1.

    A module's config is what its workflow hands it, so there nothing is added.
    """
    from snakemake.cli import parse_config

    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--configfile", "--configfiles", action="append", nargs="+", type=Path, default=[])
    parser.add_argument("--config", "-C", action="extend", nargs="*", default=[])
    given = parser.parse_known_args(words)[0]
    dropped = [file for files in given.configfile[:-1] for file in files if is_main]
    earlier = {key: value for file in dropped for key, value in read_config_file(file).items()}
    for file in read_files:
        read_config_file(file)  # Snakemake lets a key that comes twice pass
    meant, texts = earlier | dict(config), dict(entry.split("=", 1) for entry in given.config if "=" in entry)
    for key, value in parse_config([f"{key}={text}" for key, text in texts.items()]).items():
        if is_main and not isinstance(value, dict):  # a mapping is merged with the file's
            meant[key] = value
        if key in _TEXT_KEYS and meant.get(key) == value and isinstance(value, int | float):
            meant[key] = texts[key]
    return meant, [*dropped, *read_files]


def read_config_file(path: Path) -> dict[str, Any]:
    if not isinstance(document := read_yaml(path), dict):
        raise InputError(f"{path}: it holds no settings. Write keys with values, as in `run: mine`")
    tree = yaml.compose(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    for keys, number in _numbers(tree, ()):
        place = f"{path}:{number.start_mark.line + 1}"
        if keys[-1] in _TEXT_KEYS and (read := str(yaml.safe_load(number.value))) != number.value:
            raise InputError(f"{place}: {keys[-1]}: YAML reads {number.value} as {read}. Put it in quotes")
        if "shapes" in keys and re.fullmatch(r"0+[1-7]\d+", number.value):  # octal, as the end of 1,024 is
            raise InputError(
                f"{place}: shapes: YAML reads {number.value} as {yaml.safe_load(number.value)}. "
                "Write a size without commas or leading zeros"
            )
    return document


def _numbers(node: yaml.Node | None, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], yaml.Node]]:
    """Each with the keys above it."""
    if isinstance(node, yaml.SequenceNode):
        yield from (found for item in node.value for found in _numbers(item, keys))
    elif isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            yield from () if key.value == "extra" else _numbers(value, (*keys, key.value))
    elif node and node.tag.endswith((":int", ":float")):
        yield keys, node
