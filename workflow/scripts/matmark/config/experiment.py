"""One entry of `experiments`, expanded into its cases. Messages begin with the key at fault."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import ml_dtypes
import numpy as np

from matmark.catalog.variant import Variant
from matmark.declared_backends import BACKENDS
from matmark.documents import suggestion
from matmark.dtypes import DTYPES
from matmark.errors import InputError
from matmark.files import file_sha256
from matmark.matrices.matrix_files import read_matrix, values_sha256
from matmark.paths import expand_home
from matmark.problems.case import Case, MatrixFile, Problem, Values, default_values


@dataclass(frozen=True)
class Experiment:
    name: str
    op: str
    dtype: str
    cases: tuple[Case, ...]
    variants: tuple[str, ...] | None  # None for all that fit
    always: tuple[str, ...]
    sweep: dict[str, tuple[int, ...]]
    keep_outputs: bool
    sample_s: float
    tune_s: float  # 0 for no tuning
    sittings: int | None = None  # None leaves it to the device
    backends: tuple[str, ...] = tuple(BACKENDS)

    def select(self, catalog: Sequence[Variant]) -> list[Variant]:
        fitting = (
            each for each in catalog if each.serves(self.op, self.dtype) and each.backend in self.backends
        )
        return [
            each for each in fitting if self.variants is None or each.name in (*self.variants, *self.always)
        ]


def read_experiment(entry: dict[str, Any], catalog: Sequence[Variant], config: dict[str, Any]) -> Experiment:
    """`entry` is one of the experiments of `config`, which has passed the schema."""
    template = Problem(
        entry["op"], entry["dtype"], 1, 1, 1, "rrr", entry.get("alpha", 1), entry.get("beta", 0)
    )
    _check_options(entry, template)
    cases = [_case_of_files(entry, template)] if "inputs" in entry else _generated_cases(entry, template)
    sittings = entry.get("sittings", config.get("sittings", "auto"))
    experiment = Experiment(
        name=entry["name"],
        op=entry["op"],
        dtype=entry["dtype"],
        cases=tuple(
            replace(case, problem=replace(case.problem, layout=layout))
            for case in cases
            for layout in entry.get("layouts", ["rrr"])
        ),
        variants=tuple(entry["variants"]) if "variants" in entry else None,
        always=tuple(entry.get("always", ())),
        sweep={name: tuple(values) for name, values in entry.get("sweep", {}).items()},
        keep_outputs=entry.get("keep_outputs", config["keep_outputs"]),
        sample_s=float(entry.get("sample_s", config["sample_s"])),
        tune_s=float(config["tune_s"] if entry.get("tune") else 0),
        sittings=None if sittings == "auto" else sittings,
        backends=tuple(entry.get("backends", BACKENDS)),
    )
    _check_variants(experiment, catalog)
    return experiment


def _check_options(entry: dict[str, Any], problem: Problem) -> None:
    if problem.op != "gemm":
        for key, plain in (("layouts", ["rrr"]), ("alpha", 1), ("beta", 0)):
            if entry.get(key, plain) != plain:
                raise InputError(f"{key}: a transpose has none. Remove the key")
        return
    dtype = DTYPES[problem.dtype]
    for key in ("alpha", "beta"):
        value = getattr(problem, key)
        if dtype.is_integer and (value % 1 or not -(2**31) <= value < 2**32):
            raise InputError(f"{key}: {value} does not fit {problem.dtype}. Use a whole number of 32 bits")
        if not dtype.is_integer:
            info = np.finfo(dtype.product)
            if value != 0 and not float(info.smallest_normal) <= abs(value) <= float(info.max):
                raise InputError(f"{key}: {value} does not fit {dtype.product}. Use a number nearer to 1")


def _generated_cases(entry: dict[str, Any], template: Problem) -> list[Case]:
    if "shapes" not in entry:
        raise InputError("shapes: this key is missing. Give it a list such as [1024], or name `inputs`")
    values, seeds = _values(entry, template), entry.get("seeds", 0)
    if isinstance(seeds, int):
        seeds = {"a": seeds}
    seeds = {name: seeds.get(name, seeds["a"]) for name in template.inputs}
    problems: list[Problem] = []
    for index, shape in enumerate(entry["shapes"]):
        is_gemm = template.op == "gemm"
        if isinstance(shape, int):
            shape = {"m": shape, "n": shape} | ({"k": shape} if is_gemm else {})
        if is_gemm and "k" not in shape:
            raise InputError(f"shapes[{index}].k: this key is missing. A is m×k and B is k×n: give all three")
        if not is_gemm and "k" in shape:
            raise InputError(f"shapes[{index}].k: a transpose reads m×n, and has no k. Remove the key")
        problem = replace(template, m=shape["m"], n=shape["n"], k=shape.get("k", 0))
        if problem in problems:
            raise InputError(f"shapes[{index}]: {problem.shape_text} is listed twice. Remove one")
        problems.append(problem)
    return [Case(problem, values, seeds) for problem in problems]


def _values(entry: dict[str, Any], problem: Problem) -> Values:
    given, dtype = entry.get("values"), DTYPES[problem.dtype]
    if given is None:
        return default_values(problem.dtype)
    kind, bounds = (given, ()) if isinstance(given, str) else next(iter(given.items()))
    if dtype.is_integer and kind in ("uniform", "normal"):
        raise InputError(
            f"values: {kind} gives fractions, which {problem.dtype} has not. Use full or integers"
        )
    if not dtype.is_integer and kind == "full" and problem.op == "gemm":
        raise InputError(
            f"values: full is an integer type's range. For {problem.dtype}, use uniform or normal"
        )
    if bounds:
        info = np.iinfo(dtype.element) if dtype.is_integer else ml_dtypes.finfo(dtype.element)
        widest = 2**53 if kind == "integers" else 1e307
        least, most = max(float(info.min), -widest), min(float(info.max), widest)
        if bounds[0] > bounds[1]:
            raise InputError(f"values.{kind}: {list(bounds)} runs backwards. Put the lower bound first")
        if not least <= bounds[0] <= bounds[1] <= most:
            raise InputError(
                f"values.{kind}: {list(bounds)} does not fit {problem.dtype}. Keep within {least:.10g} and {most:.10g}"
            )
    return Values(kind, *bounds)


def _case_of_files(entry: dict[str, Any], template: Problem) -> Case:
    if clashing := [key for key in ("shapes", "seeds", "values") if key in entry]:
        raise InputError(
            f"{clashing[0]}: the files in `inputs` settle this already. Remove one of the two keys"
        )
    paths = {name: expand_home(text) for name, text in entry["inputs"].items()}
    if missing := [name for name in template.inputs if name not in paths]:
        raise InputError(
            f"inputs.{missing[0]}: this key is missing. Give it the file of {missing[0].upper()}"
        )
    if unused := [name for name in paths if name not in template.inputs]:
        why = (
            "beta is 0. Set beta, or remove the key" if template.op == "gemm" else "a transpose reads only a"
        )
        raise InputError(f"inputs.{unused[0]}: it would not be used, as {why}")
    shapes, files = {}, {}
    for name, path in paths.items():
        try:
            matrix = read_matrix(path, template.operands[name].element.name)
        except InputError as error:
            raise InputError(f"inputs.{name}: {error}") from None
        shapes[name], files[name] = (
            matrix.shape,
            MatrixFile(str(path), file_sha256(path), values_sha256(matrix)),
        )
    problem = replace(template, m=shapes["a"][0], n=shapes["a"][1], k=0)
    if template.op == "gemm":
        problem = replace(problem, k=shapes["a"][1], n=shapes["b"][1])
    for name, (rows, columns) in shapes.items():
        needed = problem.operands[name]
        if (rows, columns) != (needed.rows, needed.columns):
            raise InputError(
                f"inputs.{name}: {paths[name]} is {rows}×{columns}, but {paths['a']} is {problem.m}×{problem.k}. "
                f"Give a {name.upper()} of {needed.rows}×{needed.columns}"
            )
    return Case(problem, files=files)


def _check_variants(experiment: Experiment, catalog: Sequence[Variant]) -> None:
    fitting = {variant.name for variant in catalog if variant.serves(experiment.op, experiment.dtype)}
    selected = experiment.select(catalog)
    for key, names in (("variants", experiment.variants or ()), ("always", experiment.always)):
        for index, name in enumerate(names):
            if name not in fitting:
                what = f"a variant for {experiment.op} on {experiment.dtype}"
                raise InputError(f"{key}[{index}]: '{name}' is not {what}. {suggestion(name, fitting)}")
    if not selected and experiment.backends != tuple(BACKENDS):
        raise InputError("backends: none of the variants is for one of these. Add a back end, or a variant")
    parameters = {name for variant in selected for name in variant.params}
    for name in experiment.sweep:
        if name not in parameters:
            raise InputError(
                f"sweep.{name}: none of the variants has this parameter. {suggestion(name, parameters)}"
            )
