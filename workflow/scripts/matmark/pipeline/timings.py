"""The samples of some rows as a CSV file that explains itself: one job's, or one experiment's on one device."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from matmark.pipeline.folder import RunFolder
from matmark.pipeline.records import Plan, PlannedRow
from matmark.pipeline.state import kept_outcome
from matmark.results.csv_files import csv_text

_COLUMNS = (
    *("experiment", "device_id", "variant", "params", "dtype", "batch", "m", "n", "k", "layout"),
    *("row_id", "round", "sample", "seconds"),
)


def timing_files(plan: Plan, folder: RunFolder) -> dict[Path, list[PlannedRow]]:
    """One for each experiment and device that has rows."""
    files = defaultdict(list)
    for row in plan.rows:
        files[row.experiment, row.device_id].append(row)
    return {
        folder.timings(experiment, plan.node_class, device): rows
        for (experiment, device), rows in files.items()
    }


def timings_csv(rows: Iterable[PlannedRow], folder: RunFolder) -> bytes:
    return csv_text(_COLUMNS, (line for row in rows for line in _samples(row, folder))).encode()


def _samples(row: PlannedRow, folder: RunFolder) -> Iterator[tuple[object, ...]]:
    kept, problem = None if row.settled else kept_outcome(row, folder), row.case.problem
    if kept is None or kept.outcome.timing is None:
        return
    params = row.params_text(kept.params)
    case = (problem.dtypes, problem.batch, problem.m, problem.n, problem.k or None, problem.layout)
    for round_index, samples_s in enumerate(kept.outcome.timing.rounds):
        for index, seconds in enumerate(samples_s):
            yield (
                row.experiment,
                row.device_id,
                row.variant,
                params,
                *case,
                row.id,
                round_index,
                index,
                f"{seconds:.7g}",
            )
