"""The CSV files, error_maps.json and manifest.json: all that a run leaves for its readers."""

import csv
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from matmark import __version__
from matmark.catalog.ceilings import ceiling_of
from matmark.cells import protect
from matmark.errors import BuildError
from matmark.files import read_json, replacing, write_json
from matmark.measure.statistics import estimate
from matmark.pipeline.folder import RunFolder
from matmark.pipeline.records import KeptOutcome, Plan, PlannedRow, Request
from matmark.problems.storage import INPUTS_INDEX

FORMAT_VERSION = 1
_SAMPLE_COLUMNS = ("row_id", "round", "sample", "seconds", "node_class")
SUMMARY_COLUMNS = (
    *("experiment", "op", "dtype", "m", "n", "k", "layout", "alpha", "beta", "values", "seeds"),
    *("backend", "device_id", "device", "device_kind", "threads"),
    *("variant", "params", "role", "accuracy", "engine", "status", "reason"),
    *("samples", "median_s", "ci_low_s", "ci_high_s", "first_launch_s", "wall_s", "end_to_end_s"),
    *("throughput", "unit", "error", "stopped_by", "warnings"),
    *("row_id", "node_class", "hardware", "rounds", "clock_mhz", "predicted_s", "measured_at", "output"),
    *("bound_by", "products"),
)
CEILING_COLUMNS = (
    *("ceiling", "op", "dtype", "m", "n", "k", "alpha", "values"),
    *("backend", "device_id", "device", "device_kind", "threads", "node_class", "hardware"),
    *("status", "reason", "samples", "median_s", "ci_low_s", "ci_high_s", "throughput", "unit", "error"),
    *("stopped_by", "warnings", "clock_mhz", "measured_at", "row_id"),
)


@dataclass(frozen=True)
class _Line:
    plan: Plan
    row: PlannedRow
    result: KeptOutcome


def write_tables(request: Request, plans: Sequence[Plan], folder: RunFolder) -> None:
    lines = [line for plan in plans for line in _lines(plan, plan.rows, folder)]
    probes = [line for plan in plans for line in _lines(plan, plan.ceilings, folder)]
    _write_csv(folder.root / "ceilings.csv", CEILING_COLUMNS, map(_ceiling_cells, probes))
    outcomes = {line.row.id: line.result.outcome for line in lines}
    _write_csv(
        folder.root / "timings.csv", _SAMPLE_COLUMNS, (each for line in lines for each in _samples(line))
    )
    error_maps = {row_id: outcome.error_map for row_id, outcome in outcomes.items() if outcome.error_map}
    write_json(folder.root / "error_maps.json", error_maps)
    write_json(folder.root / "manifest.json", _manifest(request, plans, [*lines, *probes], folder))
    _write_csv(folder.root / "summary.csv", SUMMARY_COLUMNS, map(_summary_cells, lines))
    _drop_superseded_outputs(plans, folder)


def _drop_superseded_outputs(plans: Sequence[Plan], folder: RunFolder) -> None:
    """Or the product of an earlier input would lie beside the present one, under much the same name."""
    current = {folder.root / row.keep_output for plan in plans for row in plan.rows if row.keep_output}
    for path in {
        path for parent in {each.parent for each in current} for path in parent.glob("*-*-*.npy")
    } - current:
        if (result := folder.result(path.stem.rpartition("-")[2])).is_file():  # else the file is not ours
            result.unlink()  # so that the row, if it returns, makes its output again
            path.unlink()


def _lines(plan: Plan, rows: Sequence[PlannedRow], folder: RunFolder) -> Iterator[_Line]:
    for row in rows:
        if row.settled:
            yield _Line(plan, row, KeptOutcome(row.settled, row.params, ""))
        elif folder.result(row.id).is_file():  # under `only`, another experiment may have been cut short
            yield _Line(plan, row, read_json(folder.result(row.id), KeptOutcome))


def _samples(line: _Line) -> Iterator[dict[str, Any]]:
    timing = line.result.outcome.timing
    for round_index, samples_s in enumerate(timing.rounds if timing else ()):
        for index, seconds in enumerate(samples_s):
            cells = (line.row.id, round_index, index, seconds, line.plan.node_class)
            yield dict(zip(_SAMPLE_COLUMNS, cells, strict=True))


def _summary_cells(line: _Line) -> dict[str, Any]:
    row, outcome, problem = line.row, line.result.outcome, line.row.case.problem
    device, timing = line.plan.node.device(row.device_id), outcome.timing
    params = line.result.params | ({"threads": 1} if row.single_threaded else {})
    warnings = [device.caveat, *outcome.warnings, *timing.warnings] if timing else []
    cells = {
        "experiment": row.experiment,
        "op": row.op,
        **{name: getattr(problem, name) for name in ("dtype", "m", "n", "layout", "alpha", "beta", "unit")},
        "k": problem.k or None,
        "values": row.case.values_text,
        "seeds": row.case.seeds_text,
        "backend": device.backend,
        "device_id": device.id,
        "device": device.name,
        "device_kind": device.kind,
        "threads": row.threads if device.backend == "cpu" else None,
        "variant": row.variant,
        "params": json.dumps(params, sort_keys=True),
        "role": row.role,
        "accuracy": outcome.accuracy or row.accuracy,
        "engine": row.engine,
        "status": outcome.status,
        "reason": outcome.reason,
        "error": outcome.error,
        "warnings": "; ".join(filter(None, warnings)),
        "row_id": row.id,
        "node_class": line.plan.node_class,
        "hardware": line.plan.node.hardware(device),
        "predicted_s": row.predicted_s if outcome.status == "skipped" else None,
        "measured_at": line.result.measured_at,
    }
    with suppress(BuildError):  # the plan has not tried the conditions on tuned parameters
        if timing and (bound := ceiling_of(row.bounds, problem, device, line.result.params)):
            cells |= {"bound_by": bound.unit, "products": bound.products}
    if timing:
        median = estimate(timing.rounds, timing.resolution_s)
        copied = ("first_launch_s", "wall_s", "end_to_end_s", "stopped_by", "clock_mhz")
        cells |= {name: getattr(timing, name) for name in copied} | {
            "samples": sum(map(len, timing.rounds)),
            "rounds": len(timing.rounds),
            "median_s": median.median_s,
            "ci_low_s": median.low_s,
            "ci_high_s": median.high_s,
            "throughput": problem.work / median.median_s,
            "output": row.keep_output,
        }
    return cells


def _ceiling_cells(line: _Line) -> dict[str, Any]:
    cells = _summary_cells(line) | {"ceiling": line.row.variant}
    return {column: cells.get(column) for column in CEILING_COLUMNS}


def _manifest(
    request: Request, plans: Sequence[Plan], lines: Sequence[_Line], folder: RunFolder
) -> dict[str, Any]:
    indexes = {line.row.case.data_id: folder.inputs(line.row.case.data_id) / INPUTS_INDEX for line in lines}
    sources: dict[str, str] = {}
    for line in lines:
        for path, sha256 in line.row.sources.items():
            # Under `only`, an earlier experiment's rows can stem from another version of a file.
            if sources.setdefault(path, sha256) != sha256:
                sources[f"{path} (in {line.row.experiment})"] = sha256
    return {
        "format_version": FORMAT_VERSION,
        "matmark_version": __version__,
        "run": request.config.run,
        "created": timestamp(),
        "command": request.command,
        "commit": request.commit,
        "uncommitted_changes": request.uncommitted_changes,
        "config": request.config.document,
        # Under `only`, the other experiments' rows can stem from an earlier config.
        "experiments_as_measured": {name: each for plan in plans for name, each in plan.experiments.items()},
        "nodes": {plan.node_class: plan.node for plan in plans},
        "inputs": {
            name: read_json(index, dict[str, str]) for name, index in indexes.items() if index.is_file()
        },
        "input_files": {file.path: file.sha256 for line in lines for file in line.row.case.files.values()},
        "kernel_sources": sources,
    }


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _write_csv(path: Path, columns: Sequence[str], lines: Iterable[dict[str, Any]]) -> None:
    with replacing(path) as partial, partial.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows({column: _cell(column, value) for column, value in line.items()} for line in lines)


def _cell(column: str, value: Any) -> Any:
    if isinstance(value, float) and column not in ("alpha", "beta"):
        return f"{value:.7g}"
    return protect(value) if isinstance(value, str) else value
