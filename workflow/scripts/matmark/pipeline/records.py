"""What the steps hand to each other, as JSON under results/<run>/state/."""

from dataclasses import dataclass, field
from typing import Any

from matmark.catalog.device import Device
from matmark.catalog.variant import Ceiling
from matmark.config.load import Config
from matmark.config.nodes import NodeClass
from matmark.measure.bench import Settings
from matmark.measure.outcome import Outcome
from matmark.pipeline.jobs import Demand
from matmark.problems.case import Case


@dataclass(frozen=True)
class Request:
    """One invocation of the pipeline."""

    config: Config
    cores: int
    remeasure: bool  # whether rows that are measured already are to be measured again
    command: str
    commit: str | None
    uncommitted_changes: bool


@dataclass(frozen=True)
class PlannedRow:
    """One line of summary.csv, as planned. Its id changes with all that could change its figures."""

    id: str
    experiment: str
    op: str  # the experiment's: a limit's own case is a copy
    case: Case
    device_id: str
    variant: str
    descriptor: str
    role: str
    accuracy: str
    engine: str
    params: dict[str, int]
    threads: int
    sample_s: float
    single_threaded: bool = False
    swept: tuple[str, ...] = ()  # the parameters that the experiment sets
    tune_s: float = 0.0  # for a search of the others
    sources: dict[str, str] = field(default_factory=dict)  # the SHA-256 of each of its kernel's files
    keep_output: str | None = None
    predicted_s: float | None = None
    settled: Outcome | None = None  # for a row that will not run
    sittings: int = 1  # at most
    bounds: tuple[Ceiling, ...] = ()  # the first that holds names its arithmetic unit

    @property
    def has_stored_inputs(self) -> bool:
        """A probe's are made where they are used, since their size depends on the device."""
        return self.role != "probe"


@dataclass(frozen=True)
class Node:
    """The machine on which a plan was made."""

    host: str
    processor: str
    system: str
    threads: int
    packages: dict[str, str]
    devices: list[Device]
    unavailable: dict[str, str]

    def device(self, device_id: str) -> Device:
        return next(device for device in self.devices if device.id == device_id)

    def hardware(self, device: Device) -> str:
        """One name for a GPU under all its APIs: the id of the first device that it is."""
        if device.kind == "cpu":
            return "cpu"
        return next(other.id for other in self.devices if other.id == device.id or device.is_same_gpu(other))


@dataclass(frozen=True)
class Plan:
    node_class: str
    node: Node
    rows: list[PlannedRow]
    batches: list[str]  # one benchmark job each
    experiments: dict[str, dict[str, Any]]  # the entry and settings behind each experiment's rows
    ceilings: list[PlannedRow] = field(default_factory=list)


@dataclass(frozen=True)
class Job:
    """The rows of one benchmark job."""

    node_class: str
    nodes: NodeClass | None  # None for this machine
    processor: str
    devices: list[Device]
    settings: Settings
    needs: list[str]  # the files that say that its inputs and references are made
    demand: Demand
    rows: list[PlannedRow]


@dataclass(frozen=True)
class KeptOutcome:
    outcome: Outcome
    params: dict[str, int]
    measured_at: str
    timeout_s: float = 0.0  # the limit that it ran under
