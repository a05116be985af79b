"""What YAML and Snakemake's --config make of a value, put back to what its writer meant."""

import re
from collections.abc import Mapping
from datetime import date
from typing import Any

# Not `account`: YAML reads 0123 as 83, and a job must not be charged to another. The schema asks for quotes.
_TEXT_KEYS = {"run", "only", "name", "partition", "constraint", "qos"}
_NUMBER_KEYS = {
    "size",
    "budget_s",
    "sample_s",
    "timeout_s",
    "tune_s",
    "sittings",
    "shapes",
    "seeds",
    "values",
    "alpha",
    "beta",
    "sweep",
    "gpus",
    "threads",
    "max_minutes",
    "max_memory_gb",
}
_LIST_KEYS = {"devices", "backends", "kernel_dirs", "shapes", "layouts", "variants", "always"}
_NULLABLE_KEYS = {"only", "size", "retry", "account"}
_SWITCH_KEYS = {"flush_cache", "ceilings", "keep_outputs", "tune", "each_gpu", "exclusive"}
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def as_meant(mapping: Mapping[str, Any]) -> dict[str, Any]:
    """For the config, or one of its experiments or node classes."""
    return {key: _value_as_meant(key, value) for key, value in mapping.items()}


def _value_as_meant(key: str, value: Any) -> Any:
    if key in ("experiments", "node_classes") and isinstance(value, list):
        return [as_meant(entry) if isinstance(entry, Mapping) else entry for entry in value]
    if key == "cpu_nodes" and isinstance(value, Mapping):
        return as_meant(value)
    if key == "gpu" and isinstance(value, int) and value >= 100:
        return str(value)  # a type such as 4090, and not a count
    if key in _NULLABLE_KEYS and value in ("null", "None", ""):
        return None
    if key in _SWITCH_KEYS and value in ("true", "false"):
        return value == "true"
    if key in _TEXT_KEYS and isinstance(value, int | float | date) and not isinstance(value, bool):
        return str(value)
    if key in ("devices", "backends") and isinstance(value, str):
        return [name.strip() for name in value.split(",")]
    if key in _LIST_KEYS and isinstance(value, str | int):
        value = [value]
    return _numbers(value) if key in _NUMBER_KEYS else value


def _numbers(value: Any) -> Any:
    """YAML reads 1e-3 as text, and --config reads everything in a list as text."""
    if isinstance(value, Mapping):
        return {key: _numbers(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_numbers(each) for each in value]
    if isinstance(value, str) and _NUMBER.fullmatch(value):
        value = int(value) if value.lstrip("+-").isdigit() else float(value)
    if isinstance(value, float) and value != value:
        return "nan"  # no comparison in the schema would refuse it as a number
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value
