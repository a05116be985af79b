"""A row of summary.csv or ceilings.csv, and the ways to name, order and group rows."""

import json
import re
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from matmark.report.markup import NONE
from matmark.units import with_prefix

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

API_NAMES = {"cuda": "CUDA", "opencl": "OpenCL", "vulkan": "Vulkan", "cpu": "CPU"}
FAILED_STATUSES = ("wrong", "crashed", "timeout", "build_error")
# Each rung builds on the one before it that the same device has.
LADDER = (
    *("naive", "coalesced", "reordered", "tiled", "tiled_managed", "register_tiled", "vectorized"),
    *("warp_tiled", "packed", "tensor", "tensor_split", "tensor_half"),
    *("cooperative", "cooperative_split", "cooperative_half"),
)
_ROLES = ("own", "user", "peer", "limit")
_ACCURACIES = ("tf32", "half", "fp32", "fp64", "exact")  # lowest first


class CaseKey(NamedTuple):
    """Rows may form a ratio only if this is equal."""

    experiment: str
    op: str
    dtype: str
    shape: tuple[int, ...]
    layout: str
    alpha: float | None
    beta: float | None
    values: str
    seeds: str


@dataclass(frozen=True, kw_only=True)
class Row:
    experiment: str
    op: str
    dtype: str
    m: int
    n: int
    k: int | None = None
    layout: str = ""
    alpha: float | None = None
    beta: float | None = None
    values: str = ""
    seeds: str = ""
    backend: str
    device_id: str
    device: str = ""
    device_kind: str = ""
    threads: int | None = None
    variant: str
    params: str = "{}"
    role: str
    accuracy: str = ""
    engine: str = ""
    status: str
    reason: str = ""
    samples: int | None = None
    median_s: float = 0.0  # this and throughput are positive in every row that is ok
    ci_low_s: float | None = None
    ci_high_s: float | None = None
    end_to_end_s: float | None = None
    throughput: float = 0.0
    unit: str = ""
    error: float | None = None
    stopped_by: str = ""
    warnings: str = ""
    row_id: str = ""
    node_class: str = "local"
    hardware: str = ""
    predicted_s: float | None = None
    # No column: the variant's name, with whichever params tell its rows of one case apart.
    series: str = ""
    bound_by: str = ""  # the arithmetic unit that it uses
    products: float | None = None  # of that unit, for each of the problem's

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.m, self.n, self.k) if self.k else (self.m, self.n)

    @property
    def case(self) -> CaseKey:
        scalars = (self.layout, self.alpha, self.beta)
        return CaseKey(self.experiment, self.op, self.dtype, self.shape, *scalars, self.values, self.seeds)

    @property
    def size(self) -> int:
        return self.m * self.n * (self.k or 1)

    @property
    def device_key(self) -> tuple[str, str]:
        return (self.node_class, self.device_id)

    @property
    def hardware_key(self) -> tuple[str, str]:
        return (self.node_class, self.hardware or self.device_id)

    @property
    def place(self) -> str:
        """The device, as `cuda:0`, or as `a100/cuda:0` on a cluster."""
        return self.device_id if self.node_class == "local" else f"{self.node_class}/{self.device_id}"

    @property
    def device_name(self) -> str:
        return " ".join(re.sub(r"\((R|TM)\)", "", self.device).split())

    @property
    def device_text(self) -> str:
        return f"{self.place}, {self.device_name}" + (" (software driver)" if self.is_software else "")

    @property
    def api(self) -> str:
        return API_NAMES.get(self.backend, self.backend)

    @property
    def parameters(self) -> dict[str, object]:
        return dict(json.loads(self.params))

    @property
    def shape_text(self) -> str:
        return "×".join(map(str, self.shape))

    @property
    def case_text(self) -> str:
        return self.shape_text + ("" if set(self.layout) <= {"r"} else f" {self.layout}")

    @property
    def throughput_text(self) -> str:
        return with_prefix(self.throughput, self.unit)

    @property
    def is_ok(self) -> bool:
        return self.status == "ok"

    @property
    def has_failed(self) -> bool:
        return self.status in FAILED_STATUSES

    @property
    def is_software(self) -> bool:
        return self.device_kind == "cpu" and self.backend != "cpu"

    @property
    def is_gpu(self) -> bool:
        return self.device_kind != "cpu" and self.backend != "cpu"

    @property
    def is_contender(self) -> bool:
        """A kernel under test, as against a peer or a limit."""
        return self.role in ("own", "user")

    @property
    def is_one_thread(self) -> bool:
        """The CPU's extra row on one core, which no peer shares its threads with."""
        return self.backend == "cpu" and self.parameters.get("threads") == 1

    @property
    def accuracy_rank(self) -> int:
        return _position(self.accuracy, _ACCURACIES)

    @property
    def is_reduced(self) -> bool:
        """Whether it gives up accuracy that its inputs have."""
        return self.accuracy in ("tf32", "half") and self.dtype not in ("float16", "bfloat16")

    @property
    def throughput_range(self) -> tuple[float, float]:
        work = self.throughput * self.median_s
        return work / (self.ci_high_s or self.median_s), work / (self.ci_low_s or self.median_s)


@dataclass(frozen=True, kw_only=True)
class Probe(Row):
    """The measurement of one unit's peak."""

    ceiling: str
    experiment: str = ""
    variant: str = ""
    role: str = "probe"


def margin_text(row: Row) -> str:
    if not (row.ci_low_s and row.ci_high_s):
        return NONE
    return f"±{max(row.ci_high_s - row.median_s, row.median_s - row.ci_low_s) / row.median_s:.1%}"


def _position(name: str, order: tuple[str, ...]) -> int:
    return order.index(name) if name in order else len(order)


def natural(text: str) -> list[tuple[str, int]]:
    """A sort key that puts 8 before 16."""
    return [(word, int(digits or -1)) for word, digits in re.findall(r"([^0-9]*)([0-9]*)", text)]


def device_order(row: Row) -> tuple[object, ...]:
    return (not row.is_gpu, row.node_class, _position(row.backend, tuple(API_NAMES)), natural(row.device_id))


def series_order(row: Row) -> tuple[object, ...]:
    rung = _position(row.variant, LADDER)
    return (_position(row.role, _ROLES), rung, row.variant, not row.is_one_thread, natural(row.series))


def group_by(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """Groups and their members keep the order in which they came."""
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def distinct(items: Iterable[Key]) -> list[Key]:
    return list(dict.fromkeys(items))


def by_device(rows: Iterable[Row]) -> list[list[Row]]:
    return list(group_by(sorted(rows, key=device_order), lambda row: row.device_key).values())


def by_hardware(rows: Iterable[Row]) -> list[list[Row]]:
    return list(group_by(sorted(rows, key=device_order), lambda row: row.hardware_key).values())


def by_case(rows: Iterable[Row]) -> list[list[Row]]:
    return list(group_by(rows, lambda row: row.case).values())


def fastest(rows: Iterable[Row]) -> Row:
    return min(rows, key=lambda row: row.median_s)


def best_settings(rows: list[Row]) -> list[Row]:
    return [
        fastest(same)
        for same in group_by(rows, lambda row: (row.case, row.variant, row.is_one_thread)).values()
    ]


def fullest_case(rows: Iterable[Row]) -> list[Row]:
    """The rows of the case that has the most, and of several such cases the largest."""
    return max(by_case(rows), key=lambda same: (len(same), same[0].size))
