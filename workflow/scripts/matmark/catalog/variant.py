"""A kernel variant, as its descriptor declares it."""

from dataclasses import dataclass, field
from pathlib import Path

from matmark.catalog.device import Device
from matmark.catalog.expressions import evaluate
from matmark.errors import BuildError, InputError
from matmark.problems.case import Problem
from matmark.problems.dtypes import DTYPES

# Each is a field of Device, and a variable in expressions.
_DEVICE_VARIABLES = (
    "max_block_threads",
    "shared_bytes",
    "subgroup_size",
    "compute_units",
    "compute_capability",
    "max_loop_iterations",
)
VARIABLES = ("m", "n", "k", "element_bytes", "is_cpu", "has_matrix_fragments", *_DEVICE_VARIABLES)


@dataclass(frozen=True)
class Preset:
    """Parameters that replace the defaults where a condition holds."""

    when: str
    params: dict[str, int]


@dataclass(frozen=True)
class Bound:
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
    ceiling: tuple[Bound, ...] = ()

    def serves(self, op: str, dtype: str) -> bool:
        """Whether it belongs in such an experiment. A copy is the limit of both transposes."""
        return dtype in self.dtypes and (self.op == op or (self.op == "copy" and op != "gemm"))

    def default_params(self, problem: Problem, device: Device) -> dict[str, int]:
        known = expression_variables(problem, device) | self.params
        try:
            return self.params | next(
                (each.params for each in self.presets if evaluate(each.when, known)), {}
            )
        except InputError as error:
            raise BuildError(f"{self.descriptor}: presets: {error}") from None


def expression_variables(problem: Problem, device: Device) -> dict[str, int]:
    return {
        "m": problem.m,
        "n": problem.n,
        "k": problem.k,
        "element_bytes": DTYPES[problem.dtype].element.itemsize,
        "is_cpu": device.kind == "cpu",
        "has_matrix_fragments": "matrix_fragments" in device.features,
    } | {name: getattr(device, name) for name in _DEVICE_VARIABLES}
