"""Values in the types that the schema wants. YAML reads 1e-3 as text, and --config all that is in a list."""

import re
from collections.abc import Mapping
from datetime import date
from typing import Any

from matmark.documents import schema_named

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_WORDS: dict[str, dict[str, Any]] = {
    "null": {"null": None, "None": None, "": None},
    "boolean": {"true": True, "false": False},
}


def with_intended_types(config: Mapping[str, Any]) -> dict[str, Any]:
    return dict(_intended(config, [schema_named("config")], ""))


def _intended(value: Any, schemas: list[Any], key: str) -> Any:
    forms = [form for schema in schemas for form in _forms(schema)]
    types = {name for form in forms for name in _as_list(form.get("type", []))}
    if isinstance(value, Mapping):
        return {name: _intended(each, _of_key(forms, name), name) for name, each in value.items()}
    if types == {"array"} and isinstance(value, str | int):
        value = re.split(r"\s*,\s*", str(value).strip()) if key in ("devices", "backends") else [value]
    if isinstance(value, list):
        return [_intended(each, [form.get("items") for form in forms], key) for each in value]
    for name in types & set(_WORDS):
        value = _WORDS[name].get(value, value) if isinstance(value, str) else value
    if types & {"integer", "number"}:
        return _number(value)
    # YAML reads an account 0123 as 83, and a job must not be charged to another. `gpu: 2` is a count, misplaced.
    needs_quotes = key == "account" or (key == "gpu" and value in range(100))
    return (
        str(value) if "string" in types and type(value) in (int, float, date) and not needs_quotes else value
    )


def _forms(schema: Any) -> list[dict[str, Any]]:
    """The schema, what it refers to, and its branches."""
    if not isinstance(schema, dict):
        return []
    target = schema_named("config")["$defs"].get(schema.get("$ref", "").removeprefix("#/$defs/"))
    return [schema, *_forms(target), *_forms(schema.get("then")), *_forms(schema.get("else"))]


def _of_key(forms: list[dict[str, Any]], key: str) -> list[Any]:
    return [form.get("properties", {}).get(key, form.get("additionalProperties")) for form in forms]


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _number(value: Any) -> Any:
    if isinstance(value, str) and _NUMBER.fullmatch(value):
        value = int(value) if value.lstrip("+-").isdigit() else float(value)
    if isinstance(value, float) and value != value:
        return "nan"  # no comparison in the schema would refuse it as a number
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value
