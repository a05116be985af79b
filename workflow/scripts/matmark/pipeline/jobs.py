"""Packing work into few jobs, and estimating what each takes. An estimate that is short costs a retry."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from matmark.catalog.variant import Variant
from matmark.cluster.resources import Demand
from matmark.config.load import Config
from matmark.config.nodes import NodeClass
from matmark.files import fingerprint
from matmark.measure.capacity import host_bytes, host_memory_bytes
from matmark.measure.sittings import Schedule
from matmark.ops.product_reference import reference_work
from matmark.pipeline.folder import readable_name
from matmark.pipeline.launch_time import SIDES
from matmark.pipeline.preparing import stored_names
from matmark.pipeline.records import Job, PlannedRow
from matmark.problems.case import Case, Problem
from matmark.problems.storage import stored_bytes

Item = TypeVar("Item")

_CLUSTER_JOB_S = 1800  # worth a wait in the queue, and short enough to be fitted into its gaps
_LOCAL_JOB_S = 6  # worth the start of a process
_LOCAL_BUNDLES = 24  # enough to keep many cores busy
_BUSY_THREADS = 8  # with more, a bundle takes as long over its files as over its products
_JOB_BYTES = 2_000_000_000  # Snakemake, compilers and drivers
_ROW_S = 8  # compiling, and the suite of awkward cases
_SITTING_S = 0.5  # its share of starting a worker
_LAUNCHES = 6  # of a row that is too slow for more: the cold one, the warm-up, a sample, the host's times
_PREDICTION_S = 5  # for one variant of one experiment
_FILE_BYTES_PER_S = 5e7  # generating, hashing or verifying, over a shared file system
_REFERENCE_OPS_PER_S = 4e9  # for each thread, and low enough to set a job's time limit by
_LOCAL_OPS_PER_S = 1.6e10  # what is usual, to share out this machine's cores by
_TINY_CASE_BYTES = 1 << 20


@dataclass(frozen=True)
class Bundle:
    """The cases whose inputs and references one job makes."""

    cases: dict[str, Case]  # by the name of their folders
    demand: Demand
    threads: int


def make_jobs(rows: Sequence[PlannedRow], config: Config, nodes: NodeClass | None) -> dict[str, Job]:
    """On a cluster, as few as fit the length of a job. Else one for each device, whose driver then starts once."""
    if nodes:
        packs = _pack(rows, lambda row: _row_seconds(row, config), _job_seconds(nodes))
        return _jobs([(f"job{number}", row) for number, pack in enumerate(packs, 1) for row in pack], config)
    return _jobs([(_device_name(row), row) for row in rows], config)


def make_parts(rows: Sequence[PlannedRow], config: Config) -> dict[str, Job]:
    """The same rows on this machine, in a job for each experiment and device."""
    return _jobs([(f"{readable_name(row.experiment)}.{_device_name(row)}", row) for row in rows], config)


def _device_name(row: PlannedRow) -> str:
    return row.device_id.replace(":", "")


def _jobs(named_rows: Iterable[tuple[str, PlannedRow]], config: Config) -> dict[str, Job]:
    groups = defaultdict(list)
    for name, row in named_rows:
        groups[name].append(row)
    bundle_of = bundle_of_cases(config)
    return {
        name: Job(
            [row.id for row in members],
            sorted({bundle_of[row.stored_as] for row in members if row.stored_as}),
            Demand(
                sum(_row_seconds(row, config) for row in members),
                _JOB_BYTES + max(host_bytes(row.case.problem) for row in members),
                host_memory_bytes(),
            ),
        )
        for name, members in groups.items()
    }


def bundle_of_cases(config: Config) -> dict[str, str]:
    return {case: name for name, bundle in bundles_of(config).items() for case in bundle.cases}


def bundles_of(config: Config, cores: int = 1) -> dict[str, Bundle]:
    """By the config alone, so that all classes name the same jobs, and none waits for another's plan.

    Small cases travel together, the tiny ones apart. A large one is a job of its own, which runs only if a
    row has a use for it. On this machine, each bundle gets its share of the cores, so several run at once.
    """
    nodes = config.cluster.cpu_nodes if config.cluster else None
    threads = nodes.threads if nodes else 1
    cases = {case.data_id: case for each in config.experiments for case in each.cases}
    folders = defaultdict(list)  # experiments with the same data share one job's work
    for each in config.experiments:
        for data_id, name in stored_names(each).items():
            folders[data_id].append(name)
    ops_per_s = _REFERENCE_OPS_PER_S * threads if nodes else _LOCAL_OPS_PER_S
    seconds = {name: _preparing_seconds(case.problem, ops_per_s) for name, case in cases.items()}
    total_s = sum(seconds.values())
    limit_s = _job_seconds(nodes) if nodes else max(_LOCAL_JOB_S, total_s / _LOCAL_BUNDLES)
    memory = {name: host_bytes(case.problem) for name, case in cases.items()}
    tiny = {name for name, case in cases.items() if stored_bytes(case.problem) < _TINY_CASE_BYTES}
    small = {name for name in cases if seconds[name] < limit_s / 3 and memory[name] < 2 * _JOB_BYTES}
    groups = [
        group
        for names in (tiny, small - tiny)
        for group in _pack(sorted(names), seconds.__getitem__, limit_s)
    ]
    groups += [[name] for name in cases if name not in small | tiny]
    bundles, total_bytes = {}, host_memory_bytes()
    for number, group in enumerate(groups, 1):
        group_s, group_bytes = sum(seconds[name] for name in group), max(memory[name] for name in group)
        # With just its share, a bundle that starts last would take as long again as all the others.
        by_work = 4 * group_s / total_s
        if group_s < 2 / 3 * total_s:  # others can use the cores while this one writes its files
            by_work = min(by_work, _BUSY_THREADS / cores)
        share = min(1, max(by_work, group_bytes / total_bytes))
        bundles[f"bundle{number}"] = Bundle(
            {folder: cases[name] for name in group for folder in folders[name]},
            Demand(group_s, _JOB_BYTES + group_bytes),
            threads if nodes else _even_share(share, cores),
        )
    return bundles


def _even_share(share: float, cores: int) -> int:
    """All the cores, or a half of them, a quarter and so on, so that jobs fill the machine without gaps."""
    return max(1, cores >> int(-math.log2(share)))


def plan_demand(config: Config, catalog: Sequence[Variant]) -> Demand:
    """Planning launches the variants on squares that are no larger than the cases."""

    def largest_square(problem: Problem) -> Problem:
        side = min(max(problem.m, problem.n, problem.k), SIDES[-1])
        return replace(problem, m=side, n=side, k=side if problem.k else 0)

    # Experiments with one op and dtype share their predictions.
    predicted = {
        (variant.descriptor, dtype, fingerprint(experiment.sweep))
        for experiment in config.experiments
        for variant in experiment.select(catalog)
        for dtype in {case.problem.dtype for case in experiment.cases}
    }
    problems = [largest_square(case.problem) for each in config.experiments for case in each.cases]
    return Demand(len(predicted) * _PREDICTION_S, _JOB_BYTES + max(map(host_bytes, problems)))


def report_demand(config: Config) -> Demand:
    panels = len(config.document["node_classes"]) * len(config.document["experiments"])
    return Demand(10 * panels, _JOB_BYTES + 5_000_000 * panels)


def _pack(items: Iterable[Item], seconds_of: Callable[[Item], float], limit_s: float) -> list[list[Item]]:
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


def _job_seconds(nodes: NodeClass) -> float:
    """A third of the limit leaves room for the start, and for estimates that are short."""
    return min(_CLUSTER_JOB_S, (nodes.max_minutes or math.inf) * 60 / 3)


def _row_seconds(row: PlannedRow, config: Config) -> float:
    # Only a case that is far below the budget goes without a prediction.
    launch_s = row.predicted_s or min(config.budget_s / 8, row.case.problem.work / 1e8)
    measuring_s = _ROW_S + 2 * row.sample_s + _LAUNCHES * launch_s
    sittings = Schedule(row.sample_s, row.sittings).for_launch(row.predicted_s or 0.0).sittings
    files_s = stored_bytes(row.case.problem) / _FILE_BYTES_PER_S
    return measuring_s + row.tune_s + sittings * files_s + (sittings - 1) * _SITTING_S


def _preparing_seconds(problem: Problem, ops_per_s: float) -> float:
    return 0.01 + reference_work(problem) / ops_per_s + stored_bytes(problem) / _FILE_BYTES_PER_S
