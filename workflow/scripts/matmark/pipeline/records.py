"""What the steps hand to each other, as JSON under results/<run>/state/."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from matmark.catalog.device import Device
from matmark.catalog.variant import Ceiling
from matmark.cluster.resources import Demand
from matmark.config.load import Config
from matmark.measure.outcome import Outcome
from matmark.pipeline.folder import LOCAL_NODE
from matmark.pipeline.seals import FileState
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
    stamp: str = ""  # changes with all that could change a plan
    started: float | None = None  # when its process did, in seconds since 1970


def node_classes(config: Config) -> list[str]:
    return list(config.cluster.classes) if config.cluster else [LOCAL_NODE]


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
    ceilings: tuple[Ceiling, ...] = ()  # the first that holds names its arithmetic unit
    # Its folders in inputs/ and reference/. A probe makes its own in its job, as their size depends on the device.
    stored_as: str | None = None
    choice: str = ""  # the variant that `auto` stands for in this row
    joules: bool = False  # whether to measure them

    def params_text(self, params: Mapping[str, int]) -> str:
        """For the tables, from the params that it was measured with."""
        notes = {"threads": int(self.single_threaded), "choice": self.choice}
        return json.dumps({**params, **{name: note for name, note in notes.items() if note}}, sort_keys=True)

    @property
    def swept_params(self) -> dict[str, int]:
        return {name: self.params[name] for name in self.swept}

    @property
    def text(self) -> str:
        problem, swept = self.case.problem, [f"{name}={value}" for name, value in self.swept_params.items()]
        variant = [self.variant, *swept, *["on one thread"] * self.single_threaded]
        return " ".join([self.device_id, *variant, problem.dtypes, problem.shape_text, problem.layout])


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
class Job:
    """The rows that one run of the rule `benchmark` measures."""

    row_ids: list[str]
    bundles: list[str]  # that make their inputs and references
    demand: Demand


@dataclass(frozen=True)
class Plan:
    node_class: str
    node: Node
    rows: list[PlannedRow]
    experiments: dict[str, dict[str, Any]]  # the entry and settings behind each experiment's rows
    ceilings: list[PlannedRow] = field(default_factory=list)
    jobs: dict[str, Job] = field(default_factory=dict)
    stamp: str = ""  # its request's
    made_ns: int = 0  # Snakemake would take a plan with the last one's bytes for no news
    bundles: list[str] = field(default_factory=list)  # of all the rows that run, measured or not
    notes: list[str] = field(default_factory=list)  # what was asked for and is left out
    parts: dict[str, Job] = field(
        default_factory=dict
    )  # of the jobs, for when some timings alone are asked for
    qualified_ahead: list[str] = field(default_factory=list)  # the rows whose suites the rule `qualify` runs

    def job(self, name: str) -> Job | None:
        return self.jobs.get(name) or self.parts.get(name)

    def rows_of(self, job: str) -> list[PlannedRow]:
        by_id = {row.id: row for row in (*self.rows, *self.ceilings)}
        return [by_id[row_id] for row_id in (self.jobs | self.parts)[job].row_ids]


@dataclass(frozen=True)
class Verdicts:
    """Of the suites that have run ahead."""

    of_rows: dict[str, Outcome]


@dataclass(frozen=True)
class KeptOutcome:
    outcome: Outcome
    params: dict[str, int]
    measured_at: str
    timeout_s: float = 0.0  # the limit that it ran under
    output: FileState | None = None  # of the verified result, if that is kept


@dataclass(frozen=True)
class KeptSittings:
    """Of a row that needs more."""

    outcomes: list[Outcome]
    params: dict[str, int]
