"""The keys of a descriptor that fit matmark to a source as it is: its files, options and params."""

import re
from pathlib import Path
from typing import Any

from matmark.catalog.sources import Build
from matmark.catalog.variant import VARIABLES
from matmark.declared_backends import BACKEND_OF_SUFFIX, BACKENDS
from matmark.errors import InputError

_WORD = re.compile(r"-?[\w.:]+( \w+)*")  # float, unsigned int, std::size_t, 0.5f


def source_fields(document: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The document, with these keys turned into Variant's fields."""
    fields = document | split_params(document.get("params", {}))
    flags, libraries = fields.pop("flags", ()), fields.pop("libraries", ())
    if "source" not in fields:
        return fields
    first, *further = [fields["source"]] if isinstance(fields["source"], str) else fields["source"]
    for name in (first, *further):
        if (suffix := Path(name).suffix) not in BACKEND_OF_SUFFIX:
            raise InputError(f"source: '{suffix}' names no back end. Use {', '.join(BACKEND_OF_SUFFIX)}, .py")
    backend = BACKEND_OF_SUFFIX[Path(first).suffix]
    offered, has_geometry = BACKENDS[backend], not {"block", "grid", "launcher"}.isdisjoint(fields)
    is_host_function = offered.has_host_functions and not has_geometry
    for name in further:
        other = BACKEND_OF_SUFFIX[Path(name).suffix]
        if other != backend and not (is_host_function and BACKENDS[other].is_host):
            raise InputError(f"source: '{name}' is not for {offered.label}, as '{first}' is. Remove one")
    if libraries and not (offered.is_host or is_host_function):
        raise InputError("libraries: only a function that runs on the host is linked. Remove the key")
    if "specialization" in fields and (not offered.has_specialization or "launcher" in fields):
        raise InputError(
            "specialization: only a shader without a launcher has such constants. Remove the key"
        )
    if "<" in fields.get("entry", "") and Path(first).suffix not in offered.template_suffixes:
        raise InputError(f"entry: '{first}' is not C++, and has no templates. Name a plain function")
    build = Build(
        tuple(folder / name for name in further),
        tuple(_with_absolute_folder(flag, folder) for flag in flags),
        tuple(libraries),
    )
    constants = {number: str(value) for number, value in fields.get("specialization", {}).items()}
    return fields | {
        "source": first,
        "backend": backend,
        "build": build,
        "is_host_function": is_host_function,
        "specialization": constants,
    }


def split_params(given: dict[str, int | str]) -> dict[str, Any]:
    split: dict[str, Any] = {"params": {}, "derived": {}, "words": {}}
    for name, value in given.items():
        if not isinstance(value, str):
            split["params"][name] = value
        elif _WORD.fullmatch(value) and value not in (*VARIABLES, *given):
            split["words"][name] = value
        else:
            split["derived"][name] = value
    return split


def _with_absolute_folder(flag: str, folder: Path) -> str:
    if flag[:2] not in ("-I", "-L"):
        return flag
    if not flag[2:]:
        raise InputError(f"flags: {flag} lacks its folder. Join the two, as in {flag}include")
    return f"{flag[:2]}{(folder / flag[2:].strip()).resolve()}"
