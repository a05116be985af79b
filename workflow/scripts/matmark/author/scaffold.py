"""Writing a working kernel and its descriptor, to start from."""

import json
import re
from pathlib import Path

from matmark.catalog.descriptors import check_name_is_free, load_catalog
from matmark.catalog.variant import Variant
from matmark.declared_backends import BACKENDS
from matmark.errors import InputError
from matmark.ops import OPS
from matmark.paths import STARTERS
from matmark.problems.case import Problem


def write_starter(stem: Path, backend: str, op: str) -> tuple[Path, Path]:
    """The source and the descriptor. No file is overwritten."""
    suffix = BACKENDS[backend].suffixes[0]
    name = stem.stem if stem.suffix in (suffix, ".yaml") else stem.name
    if not re.fullmatch(r"\w[\w .-]*", name):
        raise InputError(f"'{name}' is no name for a kernel. Use letters, digits and _, as in my_kernel")
    source, descriptor = stem.with_name(name + suffix), stem.with_name(f"{name}.yaml")
    check_name_is_free(Variant(name, descriptor, backend, "user", op, ()), load_catalog())
    if taken := [path for path in (source, descriptor) if path.exists()]:
        raise InputError(f"{taken[0]} exists already. Choose another name, or remove it")
    try:
        stem.parent.mkdir(parents=True, exist_ok=True)
        source.write_bytes((STARTERS / f"{op}{suffix}").read_bytes())
        descriptor.write_text(_descriptor_text(source.name, backend, op), encoding="utf-8")
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None
    return source, descriptor


def _descriptor_text(source: str, backend: str, op: str) -> str:
    lines = [f"source: {source if ' ' not in source else json.dumps(source, ensure_ascii=False)}"]
    if "entry" in BACKENDS[backend].launch_keys:
        lines.append(f"entry: {op}")
    lines += [f"op: {op}", "dtypes: [float32, uint32, int32]  # `matmark bench` takes the first"]
    if "grid" in BACKENDS[backend].launch_keys:
        lines += [
            "params: {TILE: 16}  # macros in the source",
            "tuning: {TILE: [8, 16, 32]}  # what --tune tries",
            "block: [TILE, TILE]",
            "grid: [n / TILE, m / TILE]  # in blocks; division rounds up",
        ]
    arguments = [*OPS[op].axes, *Problem(op, "float32", 1, 1).operands]
    return "\n".join([*lines, f"args: [{', '.join(arguments)}]", ""])
