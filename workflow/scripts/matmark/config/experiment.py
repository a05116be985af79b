"""One entry of `experiments`, expanded into its cases. Messages begin with the key at fault."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import ml_dtypes
import msgspec
import numpy as np

from matmark.catalog.variant import Variant
from matmark.declared_backends import BACKENDS
from matmark.documents import suggestion
from matmark.dtypes import DTYPES
from matmark.errors import InputError, placing
from matmark.files import file_sha256
from matmark.matrices.matrix_files import read_matrix, values_sha256
from matmark.paths import expand_home
from matmark.problems.case import Case, MatrixFile, Problem, Values, default_values


@dataclass(frozen=True)
class Experiment:
    name: str
    op: str
    dtype: str
    sample_s: float
    cases: tuple[Case, ...] = ()
    variants: tuple[str, ...] | None = None  # None for all that fit
    always: tuple[str, ...] = ()
    sweep: dict[str, tuple[int, ...]] = field(default_factory=dict)
    keep_outputs: bool = False
    tune_s: float = 0  # 0 for no tuning
    sittings: int | None = None  # None leaves it to the device
    backends: tuple[str, ...] = tuple(BACKENDS)

    def select(self, catalog: Sequence[Variant]) -> list[Variant]:
        named = (
            each for each in catalog if self.variants is None or each.name in self.variants + self.always
        )
        return [each for each in named if each.serves(self.op, self.dtype) and each.backend in self.backends]


def read_experiment(entry: dict[str, Any], catalog: Sequence[Variant], config: dict[str, Any]) -> Experiment:
    """`entry` is one of the experiments of `config`, which has passed the schema."""
    template = _template(entry)
    cases = [_case_of_files(entry, template)] if "inputs" in entry else _generated_cases(entry, template)
    layouts = entry.get("layouts", ["rrr"])
    settings = config | entry  # the conversion takes the keys that an Experiment has
    settings["cases"] = [
        replace(case, problem=replace(case.problem, layout=each)) for case in cases for each in layouts
    ]
    settings["tune_s"] = config["tune_s"] if entry.get("tune") else 0
    settings["sittings"] = None if settings["sittings"] == "auto" else settings["sittings"]
    experiment = msgspec.convert(settings, Experiment)
    _check_variants(experiment, catalog)
    return experiment


def _template(entry: dict[str, Any]) -> Problem:
    """A problem with all but its sizes and layout."""
    problem = Problem(entry["op"], entry["dtype"], 0, 0)
    op, dtype = problem.operation, DTYPES[problem.dtype]
    if not op.has_layouts and entry.get("layouts", ["rrr"]) != ["rrr"]:
        raise InputError(f"layouts: a {op.noun} has none. Remove the key")
    scalars = {key: entry.get(key, getattr(problem, key)) for key in ("alpha", "beta")}
    for key, value in scalars.items():
        if key not in op.scalars and value != getattr(problem, key):
            raise InputError(f"{key}: a {op.noun} has none. Remove the key")
        if dtype.is_integer:
            if value % 1 or not -(2**31) <= value < 2**32:
                raise InputError(
                    f"{key}: {value} does not fit {problem.dtype}. Use a whole number of 32 bits"
                )
        elif value and not float((info := np.finfo(dtype.product)).tiny) <= abs(value) <= float(info.max):
            raise InputError(f"{key}: {value} does not fit {dtype.product}. Use a number nearer to 1")
    return replace(problem, **scalars)


def _generated_cases(entry: dict[str, Any], template: Problem) -> Iterator[Case]:
    if "shapes" not in entry:
        raise InputError("shapes: this key is missing. Give it a list such as [1024], or name `inputs`")
    op, values, seeds, seen = template.operation, _values(entry, template), entry.get("seeds", 0), set()
    seeds = {
        name: seeds if isinstance(seeds, int) else seeds.get(name, seeds["a"]) for name in template.inputs
    }
    for index, shape in enumerate(entry["shapes"]):
        sizes = dict.fromkeys(op.axes, shape) if isinstance(shape, int) else shape
        for axis in set(sizes) ^ set(op.axes):
            fault = f"this key is missing. A {op.noun} has" if axis in op.axes else f"a {op.noun} reads"
            raise InputError(f"shapes[{index}].{axis}: {fault} {'×'.join(op.axes)}. Give just these")
        if (problem := replace(template, **sizes)) in seen:
            raise InputError(f"shapes[{index}]: {problem.shape_text} is listed twice. Remove one")
        seen.add(problem)
        yield Case(problem, values, seeds)


def _values(entry: dict[str, Any], problem: Problem) -> Values:
    given, name, dtype = entry.get("values"), problem.dtype, DTYPES[problem.dtype]
    if given is None:
        return default_values(name)
    kind, bounds = (given, []) if isinstance(given, str) else next(iter(given.items()))
    if dtype.is_integer and kind in ("uniform", "normal"):
        raise InputError(f"values: {kind} gives fractions, which {name} has not. Use full or integers")
    if not dtype.is_integer and kind == "full" and problem.operation.is_arithmetic:
        raise InputError(f"values: full is an integer type's range. For {name}, use uniform or normal")
    if bounds != sorted(bounds):
        raise InputError(f"values.{kind}: {bounds} runs backwards. Put the lower bound first")
    info = np.iinfo(dtype.element) if dtype.is_integer else ml_dtypes.finfo(dtype.element)
    widest = 2**53 if kind == "integers" else 1e307
    low, high = max(float(info.min), -widest), min(float(info.max), widest)
    if not all(low <= each <= high for each in bounds):
        raise InputError(
            f"values.{kind}: {bounds} does not fit {name}. Keep within {low:.10g} and {high:.10g}"
        )
    return Values(kind, *bounds)


def _case_of_files(entry: dict[str, Any], template: Problem) -> Case:
    if clashing := [key for key in ("shapes", "seeds", "values") if key in entry]:
        raise InputError(f"{clashing[0]}: the files in `inputs` settle this already. Remove one of the two")
    op, paths = template.operation, {name: expand_home(text) for name, text in entry["inputs"].items()}
    for name in sorted(set(paths) ^ set(template.inputs)):
        if name not in paths:
            raise InputError(f"inputs.{name}: this key is missing. Give it the file of {name.upper()}")
        why = "beta is 0. Set beta, or remove the key" if op.scalars else f"a {op.noun} does not read it"
        raise InputError(f"inputs.{name}: it would not be used, as {why}")
    # Asked about a problem whose sizes are the axes' names, the op says which axes an operand has.
    axes_of: Any = op.shapes(replace(template, **{axis: axis for axis in op.axes}))  # type: ignore[arg-type]
    sizes, files, known = {}, {}, ""
    for name in template.inputs:
        with placing(f"inputs.{name}: "):
            matrix = read_matrix(paths[name], template.operands[name].element.name)
            sizes = dict(zip(axes_of[name], matrix.shape, strict=True)) | sizes
            found, needed = (
                "×".join(map(str, each)) for each in (matrix.shape, map(sizes.get, axes_of[name]))
            )
            if found != needed:
                raise InputError(f"{paths[name]} is {found}, but {known}. Give a {name.upper()} of {needed}")
        known += f"{' and ' if known else ''}{paths[name]} is {found}"
        files[name] = MatrixFile(str(paths[name]), file_sha256(paths[name]), values_sha256(matrix))
    return Case(replace(template, **sizes), files=files)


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
    known = {name for variant in selected for name in variant.params}
    for name in sorted(set(experiment.sweep) - known):
        raise InputError(f"sweep.{name}: none of the variants has this parameter. {suggestion(name, known)}")
