"""Packing work into few jobs, and estimating what each takes. An estimate that is short costs a retry."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from matmark.catalog.variant import Variant
from matmark.config.load import Config
from matmark.files import fingerprint
from matmark.measure.capacity import host_bytes, host_memory_bytes
from matmark.measure.sittings import Schedule
from matmark.pipeline.jobs import Demand
from matmark.pipeline.records import PlannedRow
from matmark.problems.case import Case, Problem
from matmark.problems.storage import stored_bytes

Item = TypeVar("Item")

JOB_S = 1800  # worth a wait in the queue, and short enough to be fitted into its gaps
_JOB_BYTES = 2_000_000_000  # Snakemake, compilers and drivers
_ROW_S = 8  # compiling, and the suite of awkward cases
_SITTING_S = 0.5  # its share of starting a worker
_LAUNCHES = 6  # of a row that is too slow for more: the cold one, the warm-up, a sample, the host's times
_PROBES_S = 5  # for one variant of one experiment
_LARGEST_PROBE_SIDE = 4096
_FILE_BYTES_PER_S = 5e7  # generating, hashing or verifying, over a shared file system
_REFERENCE_OPS_PER_S = 2e9  # for each thread
_SMALL_CASE_S = 600


@dataclass(frozen=True)
class Bundle:
    """The cases whose inputs and references one job makes."""

    cases: dict[str, Case]
    demand: Demand


def pack(items: Iterable[Item], seconds_of: Callable[[Item], float], limit_s: float) -> list[list[Item]]:
    """In their order. An item that is longer than the limit stays alone."""
    packs: list[list[Item]] = []
    room_s = 0.0
    for item in items:
        if not packs or seconds_of(item) > room_s:
            packs.append([])
            room_s = limit_s
        packs[-1].append(item)
        room_s -= seconds_of(item)
    return packs


def job_seconds(max_minutes: int | None) -> float:
    """A third of the limit leaves room for the start, and for estimates that are short."""
    return min(JOB_S, max_minutes * 60 / 3) if max_minutes else JOB_S


def row_seconds(row: PlannedRow, config: Config) -> float:
    # Only a case that is far below the budget goes without a prediction.
    launch_s = row.predicted_s or min(config.budget_s / 8, row.case.problem.work / 1e8)
    measuring_s = _ROW_S + 2 * row.sample_s + _LAUNCHES * launch_s
    sittings = Schedule(row.sample_s, row.sittings).for_launch(row.predicted_s or 0.0).sittings
    files_s = stored_bytes(row.case.problem) / _FILE_BYTES_PER_S
    return measuring_s + row.tune_s + sittings * files_s + (sittings - 1) * _SITTING_S


def batch_demand(rows: Sequence[PlannedRow], config: Config) -> Demand:
    """To be called on a node of the rows' class."""
    memory_bytes = _JOB_BYTES + max(host_bytes(row.case.problem) for row in rows)
    return Demand(sum(row_seconds(row, config) for row in rows), memory_bytes, host_memory_bytes())


def plan_demand(config: Config, catalog: Sequence[Variant]) -> Demand:
    """Planning launches the variants on squares that are no larger than the cases."""

    def largest_probe(problem: Problem) -> Problem:
        side = min(max(problem.m, problem.n, problem.k), _LARGEST_PROBE_SIDE)
        return replace(problem, m=side, n=side, k=side if problem.k else 0)

    # Experiments with one op and dtype share their probes.
    probed = {
        (variant.descriptor, experiment.dtype, fingerprint(experiment.sweep))
        for experiment in config.experiments
        for variant in experiment.select(catalog)
    }
    problems = [largest_probe(case.problem) for each in config.experiments for case in each.cases]
    return Demand(len(probed) * _PROBES_S, _JOB_BYTES + max(map(host_bytes, problems)))


def report_demand(config: Config) -> Demand:
    classes = len(config.cluster.classes) if config.cluster else 1
    panels = classes * len(config.document["experiments"])
    return Demand(10 * panels, _JOB_BYTES + 5_000_000 * panels)


def bundles_of(config: Config) -> dict[str, Bundle]:
    """By the config alone, so that all classes name the same jobs, and none waits for another's plan.

    Small cases travel together. A large one is a job of its own, which runs only if a class has a use for it.
    """
    assert config.cluster is not None
    nodes = config.cluster.cpu_nodes
    cases = {case.data_id: shared_case(case) for each in config.experiments for case in each.cases}

    def seconds_of(data_id: str) -> float:
        problem = cases[data_id].problem
        product_s = problem.work / (_REFERENCE_OPS_PER_S * nodes.threads) if problem.op == "gemm" else 0
        return 1 + product_s + stored_bytes(problem) / _FILE_BYTES_PER_S

    def memory_of(data_id: str) -> int:
        return host_bytes(cases[data_id].problem)

    small = {each for each in cases if seconds_of(each) < _SMALL_CASE_S and memory_of(each) < 2 * _JOB_BYTES}
    groups = pack(sorted(small), seconds_of, job_seconds(nodes.max_minutes))
    return {
        fingerprint(group): Bundle(
            {each: cases[each] for each in group},
            Demand(sum(map(seconds_of, group)), _JOB_BYTES + max(map(memory_of, group))),
        )
        for group in groups + [[each] for each in cases if each not in small]
    }


def shared_case(case: Case) -> Case:
    """The one whose reference serves all cases with this data_id."""
    return replace(
        case, problem=replace(case.problem, op="gemm" if case.problem.op == "gemm" else "transpose")
    )
