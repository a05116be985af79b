"""Python functions as kernels: what their descriptors say, and the plan of one call. Nothing here runs them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from matmark.catalog.variant import Variant
from matmark.dtypes import split_pair
from matmark.errors import InputError
from matmark.ops import OPS
from matmark.problems.case import Problem

BACKENDS_OF_ARRAYS = {"torch": ("cpu", "cuda"), "jax": ("cpu", "cuda"), "cupy": ("cuda",), "numpy": ("cpu",)}
PICKLE_SUFFIX = ".pickle"  # of a function that was handed to matmark.check or matmark.bench
_KEYS = (
    *("source", "entry", "op", "dtypes", "arrays", "backend", "args", "params", "presets", "tuning"),
    *("layouts", "requires", "features", "accuracy", "assumes", "engine", "ceiling", "builds_on"),
    *("large_operands", "reads_c"),
)
# On a GPU, the libraries multiply these types on matrix units.
_USUAL_UNITS = {
    "matrix_uint8": "element_bytes == 1",
    "matrix_float16": "element_bytes == 2",
    "matrix_float64": "element_bytes == 8 and not is_integer",
}
_COMPILING_PACKAGES = ("torch", "triton", "jaxlib", "numba", "numpy", "scipy")


@dataclass(frozen=True)
class FunctionCall:
    source: Path
    entry: str
    arrays: str
    args: tuple[str, ...]  # if there are none, the function's signature decides
    keywords: Mapping[str, Any]


def is_function(document: Mapping[str, Any]) -> bool:
    source = document.get("source")
    return isinstance(source, str) and Path(source).suffix in (".py", PICKLE_SUFFIX)


def function_fields(document: Mapping[str, Any]) -> dict[str, Any]:
    """Checks what is particular to a function, and gives the fields that its descriptor may leave out."""
    if foreign := [key for key in document if key not in _KEYS]:
        raise InputError(f"{foreign[0]}: a Python function has none. Remove the key")
    if "entry" not in document:
        raise InputError("entry: this key is missing. Give it the function's name")
    arrays = document.get("arrays", "numpy")
    backends = BACKENDS_OF_ARRAYS[arrays]
    if document.get("backend", backends[0]) not in backends:
        raise InputError(
            f"backend: {arrays} has its arrays on {' or '.join(backends)}. Change or remove the key"
        )
    op = OPS[document["op"]]
    dtype = document["dtypes"][0]
    problem = Problem(op.name, split_pair(dtype["a"] if isinstance(dtype, dict) else dtype)[0], 1, 1, 1)
    choices, args = [*problem.operands, *op.axes, "batch", *op.scalars], document.get("args")
    if unknown := [name for name in args or () if name not in choices]:
        raise InputError(
            f"args: a function for {op.name} has no '{unknown[0]}'. Choose from: {', '.join(choices)}"
        )
    needed = [*problem.inputs, *[problem.output.name] * ("beta" in (args or ()))]
    if args is not None and (absent := [name for name in needed if name not in args]):
        raise InputError(f"args: the matrix '{absent[0]}' is missing. Add it")
    backends = (document["backend"],) if "backend" in document else backends
    fields: dict[str, Any] = {"arrays": arrays, "backend": backends[0], "other_backends": backends[1:]}
    if op.is_arithmetic and not {"engine", "ceiling"} & document.keys():
        units = _USUAL_UNITS | ({"matrix_tf32": "1"} if document.get("accuracy") == "tf32" else {})
        fields["ceiling"] = [{"unit": unit, "when": f"not is_cpu and {when}"} for unit, when in units.items()]
    return fields


def on_each_backend(variant: Variant) -> list[Variant]:
    return [variant, *(replace(variant, backend=name) for name in variant.other_backends)]


def call_of(variant: Variant, params: Mapping[str, Any]) -> FunctionCall:
    assert variant.source and variant.arrays
    source = variant.descriptor.parent / variant.source
    return FunctionCall(source, variant.entry, variant.arrays, variant.args, dict(params))


@cache
def compiler_versions() -> dict[str, str]:
    """Of the packages that turn a function into code. An upgrade of one calls for a new measurement."""
    installed = (found for name in _COMPILING_PACKAGES for found in metadata.distributions(name=name))
    return {each.name: each.version for each in installed}
