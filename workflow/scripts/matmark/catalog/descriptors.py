"""Finding descriptors and reading them into variants."""

import difflib
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from matmark.catalog.expressions import names_in
from matmark.catalog.functions import function_fields, is_function, on_each_backend
from matmark.catalog.ladder import rungs_below
from matmark.catalog.source_keys import source_fields, split_params
from matmark.catalog.variant import RESERVED_VARIABLES, VARIABLES, Ceiling, Preset, Variant
from matmark.declared_backends import BACKENDS
from matmark.documents import read_yaml, suggestion, validate
from matmark.dtypes import DTYPES, pair_name, split_pair
from matmark.errors import InputError, placing
from matmark.ops import OPS
from matmark.paths import BUILTIN_KERNEL_DIRS
from matmark.problems.case import Problem

_PASSED_AS_THEY_ARE = ("a", "b", "c", "alpha", "beta")
_ARGUMENTS = (*_PASSED_AS_THEY_ARE, "k", "modulus", "ldb", "ldc")  # that not every op has
_OWN_FEATURES = (*filter(None, (each.feature for each in DTYPES.values())), "subnormals", "tf32")


def load_catalog(kernel_dirs: Iterable[str | Path] = ()) -> list[Variant]:
    """The built-in variants, then the user's. The probes are not among them."""
    folders = [*BUILTIN_KERNEL_DIRS, *(Path(folder).resolve() for folder in kernel_dirs)]
    catalog: list[Variant] = []
    for variant in (each for each in _variants_in(folders) if each.role != "probe"):
        check_name_is_free(variant, catalog)
        catalog.append(variant)
    users_names = {each.name for each in catalog if each.role == "user"}
    if yielding := {each.name for each in catalog if _yields_its_name(each)} & users_names:
        catalog = [each if each.role == "user" else _renamed(each, yielding) for each in catalog]
    for variant in catalog:
        rungs_below(variant, catalog)
    return catalog


def _yields_its_name(variant: Variant) -> bool:
    """A user's kernel may be older than a built-in one of its name, and must keep working."""
    return variant.role != "user" and variant.since is not None


def _renamed(builtin: Variant, yielding: set[str]) -> Variant:
    names = {name: f"matmark_{name}" for name in yielding}
    below = builtin.builds_on and names.get(builtin.builds_on, builtin.builds_on)
    return replace(builtin, name=names.get(builtin.name, builtin.name), builds_on=below)


def load_probes() -> list[Variant]:
    """The kernels that measure the hardware's ceilings."""
    return [each for each in _variants_in(BUILTIN_KERNEL_DIRS) if each.role == "probe"]


def _variants_in(folders: Iterable[Path]) -> Iterator[Variant]:
    for path in dict.fromkeys(path for folder in folders for path in _yaml_files_in(folder)):
        if _is_builtin(path):
            yield load_builtin(path)
        elif not _is_config(document := read_yaml(path)):
            yield from on_each_backend(checked_variant(path.resolve(), document))


@cache
def load_builtin(path: Path) -> Variant:
    return load_variant(path)


def check_name_is_free(variant: Variant, catalog: Iterable[Variant]) -> None:
    for other in catalog:
        same_experiments = (
            other.op in (variant.op, OPS[variant.op].limit) or variant.op == OPS[other.op].limit
        )
        # One peer may have a descriptor for each group of dtypes, where its class or engine differs.
        if variant.role == other.role == "peer" and not set(variant.dtypes) & set(other.dtypes):
            continue
        if variant.role == "user" and _yields_its_name(other):
            continue
        if (other.name, other.backend) == (variant.name, variant.backend) and same_experiments:
            holder = other.descriptor if other.role == "user" else "a built-in variant"
            raise InputError(
                f"{variant.descriptor}: the name '{variant.name}' is taken by {holder} "
                f"for {variant.op} on {variant.backend}. Rename the file"
            )


def load_variant(path: Path) -> Variant:
    path = path.resolve()
    return checked_variant(path, read_yaml(path))


def checked_variant(path: Path, document: Any) -> Variant:
    try:
        validate(document, "descriptor")
        variant = _to_variant(path, document)
        _check_files(variant)
        _check_keys(variant)
        if not variant.arrays:
            _check_launch(variant, document)
        _check_names(variant)
        _check_expressions(variant)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return variant


def _yaml_files_in(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.rglob("*")):
        hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if path.suffix in (".yaml", ".yml") and not hidden:
            yield path


def _is_builtin(path: Path) -> bool:
    return any(path.is_relative_to(folder) for folder in BUILTIN_KERNEL_DIRS)


def _is_config(document: Any) -> bool:
    """With `kernel_dirs: [.]`, the config lies among the descriptors."""
    return isinstance(document, dict) and not {"experiments", "kernel_dirs"}.isdisjoint(document)


def _to_variant(path: Path, document: dict[str, Any]) -> Variant:
    is_builtin = _is_builtin(path)
    op = OPS[document["op"]]
    if op.role == "probe" and not is_builtin:
        choices = ", ".join(name for name, each in OPS.items() if not each.role)
        raise InputError(f"op: only built-in probes have '{op.name}'. Choose from: {choices}")
    if is_function(document):
        fields = document | function_fields(document) | split_params(document.get("params", {}))
    elif "arrays" in document:
        raise InputError("arrays: only a Python function has them. Remove the key")
    elif not is_builtin and (reserved := [key for key in ("library", "backend") if key in document]):
        raise InputError(f"{reserved[0]}: only built-in peers have this key. Name a source instead")
    elif "source" in document or "library" in document:
        fields = source_fields(document, path.parent)
    else:
        raise InputError("source: this key is missing. Give it the kernel's file, such as blocked.cl")
    if isinstance(fields.get("layouts"), str):
        fields["layouts"] = [fields["layouts"]]
    with placing("dtypes: "):
        fields["dtypes"] = [
            pair_name(**each) if isinstance(each, dict) else each for each in fields["dtypes"]
        ]
    for key in ("dtypes", "block", "grid", "args", "layouts", "requires", "features", "assumes", "header"):
        if key in fields:
            fields[key] = tuple(str(item) for item in fields[key])
    fields["pays_when"] = str(fields.get("pays_when", 1))
    fields["presets"] = tuple(Preset(str(each["when"]), each["params"]) for each in fields.get("presets", ()))
    fields["tuning"] = {name: tuple(values) for name, values in fields.get("tuning", {}).items()}
    fields["ceiling"] = tuple(Ceiling(**each) for each in fields.get("ceiling", ()))
    builtin_role = op.role or ("peer" if "library" in fields else "own")
    return Variant(name=path.stem, descriptor=path, role=builtin_role if is_builtin else "user", **fields)


def _check_files(variant: Variant) -> None:
    folder = variant.descriptor.parent
    further = [("source", os.path.relpath(each, folder)) for each in variant.build.further_sources]
    for key, name in (("source", variant.source), *further, ("launcher", variant.launcher)):
        if name and not (folder / name).is_file():
            beside = [file.name for file in folder.glob(f"*{Path(name).suffix}")]
            raise InputError(f"{key}: there is no '{name}' beside the descriptor. {suggestion(name, beside)}")


def _check_keys(variant: Variant) -> None:
    fitting = [name for name, each in DTYPES.items() if variant.accuracy in each.lower_classes]
    if variant.accuracy and {split_pair(each)[0] for each in variant.dtypes} - set(fitting):
        raise InputError(
            f"accuracy: {variant.accuracy} is a class for {', '.join(fitting)} alone. Change dtypes"
        )
    if not OPS[variant.op].is_arithmetic and (pairs := [x for x in variant.dtypes if x not in DTYPES]):
        raise InputError(
            f"dtypes: a {OPS[variant.op].noun} has one dtype. Give just {split_pair(pairs[0])[0]}"
        )
    if variant.ceiling and not OPS[variant.op].is_arithmetic:
        raise InputError("ceiling: only a product uses an arithmetic unit. Remove the key")


def _check_launch(variant: Variant, document: dict[str, Any]) -> None:
    op, backend = OPS[variant.op], BACKENDS[variant.backend]
    problem = Problem(variant.op, split_pair(variant.dtypes[0])[0], 1, 1, 1)
    arguments = [*op.axes, *problem.operands, *op.scalars, "batch"]
    arguments += [f"ld{name}" for name in problem.operands]
    for name in variant.args:
        if name in _ARGUMENTS and name not in (*arguments, *variant.params):
            raise InputError(f"args: {variant.op} has no '{name}'. Choose from: {', '.join(arguments)}")
    if variant.reads_c and "c" not in problem.operands:
        raise InputError(f"reads_c: {variant.op} has no C. Remove the key")
    if variant.header and "batch" in variant.args:
        raise InputError("header: it describes one matrix, and no batch. Remove the key, or batch from args")
    if variant.memory not in backend.memories:
        offering = " and ".join(each.label for each in BACKENDS.values() if variant.memory in each.memories)
        raise InputError(f"memory: only {offering} has {variant.memory} memory. Remove the key")
    if geometry := [key for key in ("block", "grid") if key in document and key not in backend.launch_keys]:
        raise InputError(f"{geometry[0]}: a C function is called once, and has none. Remove the key")
    if "entry" not in backend.launch_keys and variant.entry != "main":
        raise InputError("entry: a shader's entry is main. Remove the key")
    if variant.launcher or not variant.source:
        return
    examples = {
        "entry": "gemm, if that is the function's name",
        "block": "[16, 16]",
        "grid": "[n / 16, m / 16]",
    }
    for key in ("entry", "args") if variant.is_host_function else (*backend.launch_keys, "args"):
        if key not in document:
            example = examples.get(key, f"[{', '.join([*op.axes, *problem.operands])}]")
            raise InputError(f"{key}: this key is missing. For example: {example}")
    if absent := [name for name in problem.operands if name not in variant.args]:
        raise InputError(f"args: the matrix '{absent[0]}' is missing. Add it")


def _check_names(variant: Variant) -> None:
    # Any extension's name is a feature, so only a near miss of one of ours is known to be a slip.
    for index, name in enumerate(variant.features):
        if name not in _OWN_FEATURES and difflib.get_close_matches(name, _OWN_FEATURES, cutoff=0.8):
            raise InputError(
                f"features[{index}]: '{name}' is not a feature. {suggestion(name, _OWN_FEATURES)}"
            )
    reserved = (*RESERVED_VARIABLES, "threads", *(("T", "T_C", "T_SUM") if variant.macros else ()))
    if taken := [name for name in (*variant.params, *variant.derived, *variant.words) if name in reserved]:
        raise InputError(f"params.{taken[0]}: matmark defines this name itself. Choose another")
    overridden = {
        "tuning": list(variant.tuning),
        "presets": [x for each in variant.presets for x in each.params],
    }
    for key, names in overridden.items():
        if fixed := [name for name in names if name in (*variant.derived, *variant.words)]:
            raise InputError(
                f"{key}: '{fixed[0]}' is no plain number in params, so it cannot vary. Remove it"
            )
        if unknown := [name for name in names if name not in variant.params]:
            raise InputError(f"{key}: '{unknown[0]}' is not in params. Give it a default there")


def _check_expressions(variant: Variant) -> None:
    known = {*VARIABLES, *variant.params}
    _check_each("pays_when", enumerate([variant.pays_when]), known)
    _check_each("presets", enumerate(each.when for each in variant.presets), known)
    _check_each("ceiling", enumerate(each.when for each in variant.ceiling), known)
    for name, text in variant.derived.items():  # each may use those before it
        _check_each("params", [(name, text)], known)
        known.add(name)
    for key in ("block", "grid", "requires"):
        _check_each(key, enumerate(getattr(variant, key)), known)
    _check_each("args", (x for x in enumerate(variant.args) if x[1] not in _PASSED_AS_THEY_ARE), known)
    constants = variant.specialization.items()
    _check_each("specialization", (x for x in constants if x[1] not in ("alpha", "beta")), known)


def _check_each(key: str, expressions: Iterable[tuple[int | str, str]], known: set[str]) -> None:
    for index, text in expressions:
        with placing(f"{key}[{index}]: "):
            if text.count("(") > text.count(")"):
                raise InputError(f"'{text}' lacks a ')'. In a list, quote an expression that has a comma")
            if unknown := sorted(names_in(text) - known):
                raise InputError(f"'{unknown[0]}' is no size or parameter. {suggestion(unknown[0], known)}")
