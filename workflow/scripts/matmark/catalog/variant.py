"""A kernel variant, as its descriptor declares it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from matmark.catalog.device import Device
from matmark.catalog.expressions import evaluate
from matmark.catalog.matrix_speed import matrix_speedup
from matmark.catalog.sources import PLAIN_BUILD, Build
from matmark.dtypes import DTYPES, split_pair
from matmark.errors import BuildError, InputError
from matmark.ops import OPS
from matmark.ops.limits import ACCURACY_CLASSES
from matmark.problems.case import Problem

# Each is a field of Device, and a variable in expressions.
_DEVICE_VARIABLES = (
    "max_block_threads",
    "shared_bytes",
    "subgroup_size",
    "compute_units",
    "compute_capability",
    "max_loop_iterations",
)
RESERVED_VARIABLES = ("m", "n", "k", "element_bytes", "is_cpu", "has_matrix_fragments", *_DEVICE_VARIABLES)
# A param with one of the further names takes its place.
VARIABLES = (
    *RESERVED_VARIABLES,
    "matrix_speedup",
    "core_cache_bytes",
    "batch",
    "modulus",
    "is_integer",
    "element_bytes_b",
    "element_bytes_c",
    "lda",
    "ldb",
    "ldc",
)


@dataclass(frozen=True)
class Preset:
    """Parameters that replace the defaults where a condition holds."""

    when: str
    params: dict[str, int]


@dataclass(frozen=True)
class Ceiling:
    """Where a condition holds, a variant multiplies on this unit, `products` times for each of the problem's."""

    unit: str
    products: float = 1
    when: str = "1"


@dataclass(frozen=True)
class Variant:
    """docs/kernels.md describes each key."""

    name: str
    descriptor: Path
    backend: str
    role: str
    op: str
    dtypes: tuple[str, ...]
    source: str | None = None
    entry: str = "main"
    launcher: str | None = None
    library: str | None = None
    params: dict[str, int] = field(default_factory=dict)
    presets: tuple[Preset, ...] = ()
    tuning: dict[str, tuple[int, ...]] = field(default_factory=dict)
    block: tuple[str, ...] = ("1",)
    grid: tuple[str, ...] = ("1",)
    flat_grid: bool = False
    args: tuple[str, ...] = ()
    layouts: tuple[str, ...] = ("rrr",)  # or just "any"
    requires: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    accuracy: str | None = None
    engine: str = "vector"
    memory: str = "device"
    single_thread_too: bool = False
    ceiling: tuple[Ceiling, ...] = ()
    builds_on: str | None = None
    pays_when: str = "1"
    label: str | None = None
    since: str | None = None
    large_operands: bool = False
    assumes: tuple[str, ...] = ()
    # The descriptor's `params` has these two as well. Neither can be swept or tuned.
    derived: dict[str, str] = field(default_factory=dict)  # each an expression
    words: dict[str, str] = field(default_factory=dict)
    macros: bool = True
    build: Build = PLAIN_BUILD
    is_host_function: bool = False
    specialization: dict[int, str] = field(default_factory=dict)
    header: tuple[str, ...] = ()
    reads_c: bool = False
    arrays: str | None = None  # only a Python function has them
    other_backends: tuple[str, ...] = ()  # on which its arrays can lie too

    @property
    def assumptions(self) -> tuple[str, ...]:
        """Its own, and those of its accuracy class."""
        return (*self.assumes, *ACCURACY_CLASSES[self.accuracy or "exact"].assumes)

    @property
    def switches(self) -> tuple[str, ...]:
        has_pairs = self.role != "user" or any(split_pair(each)[1] for each in self.dtypes)
        return (*(name for name in ("batch", "modulus") if name in self.args), *["dtype_b"] * has_pairs)

    def threads_on(self, device: Device, threads: int) -> int:
        """How many of them it can use. A library or a Python function brings its own."""
        return 1 if device.lacks_openmp and not (self.library or self.arrays) else threads

    def serves(self, op: str, dtype: str) -> bool:
        """Whether it belongs in such an experiment. `dtype` may name a pair, as `Problem.dtypes` does."""
        return dtype in self.dtypes and self.op in (op, OPS[op].limit)

    def default_params(self, problem: Problem, device: Device) -> dict[str, int]:
        return self._defaults_by_preset(problem, device)[0]

    def params_with(self, chosen: Mapping[str, int], problem: Problem, device: Device) -> dict[str, int]:
        """The defaults around a sweep's or a user's choice, from the first preset that can take it."""
        options = [defaults | dict(chosen) for defaults in self._defaults_by_preset(problem, device)]
        with suppress(InputError):  # making the recipe reports it
            for params in options if chosen else []:
                variables = self.variables(params, problem, device)
                if all(evaluate(condition, variables) for condition in self.requires):
                    return params
        return options[0]

    def variables(self, params: Mapping[str, int], problem: Problem, device: Device) -> dict[str, int]:
        """All that its launch's expressions can name."""
        variables = expression_variables(problem, device) | dict(params)
        for name, expression in self.derived.items():
            variables[name] = evaluate(expression, variables)
        return variables

    def _defaults_by_preset(self, problem: Problem, device: Device) -> list[dict[str, int]]:
        known = expression_variables(problem, device) | self.params
        found: list[dict[str, int]] = []
        for preset in self.presets:
            try:
                found += [self.params | preset.params] if evaluate(preset.when, known) else []
            except InputError as error:
                if not found:  # an earlier one may be there to guard it
                    raise BuildError(f"{self.descriptor}: presets: {error}") from None
        return found or [dict(self.params)]


def leading_dimensions(problem: Problem) -> dict[str, int]:
    found = {f"ld{name}": operand.leading_dimension for name, operand in problem.operands.items()}
    return {"ldb": 0, "ldc": 0} | found


def expression_variables(problem: Problem, device: Device) -> dict[str, int]:
    return {
        "m": problem.m,
        "n": problem.n,
        "k": problem.k,
        "batch": problem.batch,
        "modulus": problem.modulus,
        "element_bytes": DTYPES[problem.dtype].element.itemsize,
        "element_bytes_b": DTYPES[problem.dtype_b or problem.dtype].element.itemsize,
        "element_bytes_c": problem.output.element.itemsize,
        "is_integer": DTYPES[problem.dtype].is_integer,
        "is_cpu": device.kind == "cpu",
        "has_matrix_fragments": "matrix_fragments" in device.features,
        "matrix_speedup": matrix_speedup(device),
        "core_cache_bytes": device.core_cache_bytes,
        **leading_dimensions(problem),
    } | {name: getattr(device, name) for name in _DEVICE_VARIABLES}
