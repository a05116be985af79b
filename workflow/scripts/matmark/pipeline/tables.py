"""The CSV files, error_maps.json and manifest.json: all that a run leaves for its readers."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

import msgspec

from matmark import __version__
from matmark.catalog.ceilings import ceiling_of
from matmark.catalog.descriptors import load_catalog
from matmark.errors import BuildError
from matmark.files import write_bytes, write_json
from matmark.measure.loop import Timing
from matmark.measure.statistics import Estimate, estimate
from matmark.paths import expand_home
from matmark.pipeline.folder import RunFolder
from matmark.pipeline.records import KeptOutcome, Plan, PlannedRow, Request
from matmark.pipeline.seals import read_sealed
from matmark.pipeline.state import kept_outcome
from matmark.problems.storage import INPUTS_INDEX
from matmark.results.ceilings import with_ceiling_warnings
from matmark.results.csv_files import SAMPLES, csv_text, write_rows
from matmark.results.manifest import variant_records, with_ladder
from matmark.results.ratios import with_ratios
from matmark.results.row import CEILING_COLUMNS, FORMAT_VERSION, SAMPLE_COLUMNS, Row
from matmark.results.run import Run


@dataclass(frozen=True)
class _Line:
    plan: Plan
    row: PlannedRow
    result: KeptOutcome


def write_tables(request: Request, plans: Sequence[Plan], folder: RunFolder) -> None:
    lines = [line for plan in plans for line in _lines(plan, plan.rows, folder)]
    probes = [line for plan in plans for line in _lines(plan, plan.ceilings, folder)]
    ceilings = list(map(_summary_row, probes))
    write_rows(folder.root / "ceilings.csv", ceilings, CEILING_COLUMNS)
    samples = (each for line in lines for each in _samples(line))
    write_bytes(folder.root / SAMPLES, csv_text(SAMPLE_COLUMNS, samples).encode())
    error_maps = {line.row.id: found for line in lines if (found := line.result.outcome.error_map)}
    write_json(folder.root / "error_maps.json", error_maps)
    manifest = msgspec.to_builtins(
        _manifest(request, plans, [*lines, *probes], folder), order="deterministic"
    )
    write_json(folder.root / "manifest.json", manifest)
    run = Run(request.config.run, list(map(_summary_row, lines)), manifest, ceilings=ceilings)
    write_rows(
        folder.root / "summary.csv",
        with_ratios(with_ladder(with_ceiling_warnings(run), manifest), run.config),
    )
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
        elif kept := kept_outcome(row, folder):  # under `only`, another experiment may have been cut short
            yield _Line(plan, row, kept)


def _samples(line: _Line) -> Iterator[tuple[object, ...]]:
    timing = line.result.outcome.timing
    for round_index, samples_s in enumerate(timing.rounds if timing else ()):
        for index, seconds in enumerate(samples_s):
            yield line.row.id, round_index, index, f"{seconds:.7g}", line.plan.node_class


def summary_row(plan: Plan, row: PlannedRow, result: KeptOutcome) -> Row:
    return _summary_row(_Line(plan, row, result))


def _summary_row(line: _Line) -> Row:
    planned, outcome, problem = line.row, line.result.outcome, line.row.case.problem
    device, timing = line.plan.node.device(planned.device_id), outcome.timing
    row = Row(
        **{name: getattr(planned, name) for name in ("experiment", "op", "variant", "role", "engine")},
        **{name: getattr(problem, name) for name in ("dtype", "m", "n", "layout", "alpha", "beta", "unit")},
        k=problem.k or None,
        batch=problem.batch,
        modulus=problem.modulus or None,
        dtype_b=(problem.dtype_b or problem.dtype) if "b" in problem.inputs else "",
        dtype_c=problem.dtype_c if "c" in problem.operands else "",
        shape_name=planned.case.name,
        values=planned.case.values_text,
        seeds=planned.case.seeds_text,
        backend=device.backend,
        device_id=device.id,
        device=device.name,
        device_kind=device.kind,
        threads=planned.threads if device.is_host else None,
        params=planned.params_text(line.result.params),
        accuracy=outcome.accuracy or planned.accuracy,
        status=outcome.status,
        reason=outcome.reason,
        error=outcome.error,
        row_id=planned.id,
        node_class=line.plan.node_class,
        hardware=line.plan.node.hardware(device),
        predicted_s=planned.predicted_s if outcome.status == "skipped" else None,
        measured_at=line.result.measured_at,
    )
    if timing is None:
        return row
    with suppress(BuildError):  # the plan has not tried the conditions on tuned parameters
        if ceiling := ceiling_of(planned.ceilings, problem, device, line.result.params):
            row = replace(row, bound_by=ceiling.unit, products=ceiling.products)
    median = estimate(timing.rounds, timing.resolution_s)
    with_copies = _end_to_end(timing, median)
    copied = ("first_launch_s", "wall_s", "stopped_by", "clock_mhz", "joules")
    return replace(
        row,
        **{name: getattr(timing, name) for name in copied},
        samples=sum(map(len, timing.rounds)),
        rounds=len(timing.rounds),
        median_s=median.median_s,
        ci_low_s=median.low_s,
        ci_high_s=median.high_s,
        end_to_end_s=with_copies.median_s,
        end_to_end_low_s=with_copies.low_s,
        end_to_end_high_s=with_copies.high_s,
        throughput=problem.work / median.median_s,
        warnings="; ".join(filter(None, [device.caveat, *outcome.warnings, *timing.warnings])),
        output=planned.keep_output or "",
    )


def _end_to_end(timing: Timing, median: Estimate) -> Estimate:
    """Where nothing is copied it is the launch by the host's clock, which is as uncertain as the median."""
    if timing.end_to_end_samples_s:
        return estimate([timing.end_to_end_samples_s])
    scale = timing.end_to_end_s / median.median_s
    return Estimate(timing.end_to_end_s, *(end and end * scale for end in (median.low_s, median.high_s)))


def _manifest(
    request: Request, plans: Sequence[Plan], lines: Sequence[_Line], folder: RunFolder
) -> dict[str, Any]:
    stored = (line.row.stored_as for line in lines if not line.row.settled)
    hashes = {
        name: read_sealed(folder.inputs(name) / INPUTS_INDEX, dict[str, str]) for name in stored if name
    }
    files = [file for line in lines for file in line.row.case.files.values()]
    accounts = [f"{file.path}: {file.account}" for file in files if file.account]
    sources: dict[str, str] = {}
    for line in lines:
        for path, sha256 in line.row.sources.items():
            # Under `only`, an earlier experiment's rows can stem from another version of a file.
            if sources.setdefault(path, sha256) != sha256:
                sources[f"{path} (in {line.row.experiment})"] = sha256
    catalog = load_catalog(map(expand_home, request.config.kernel_dirs))
    measured = {(line.row.op, line.row.variant) for line in lines}
    return {
        "format_version": FORMAT_VERSION,
        "matmark_version": __version__,
        "run": request.config.run,
        "started": request.started and timestamp(request.started),
        "created": timestamp(),
        "command": request.command,
        "commit": request.commit,
        "uncommitted_changes": request.uncommitted_changes,
        "config": request.config.document,
        # Under `only`, the other experiments' rows can stem from an earlier config.
        "experiments_as_measured": {name: each for plan in plans for name, each in plan.experiments.items()},
        "nodes": {plan.node_class: plan.node for plan in plans},
        "inputs": {name: each for name, each in hashes.items() if each},
        "input_files": {file.path: file.sha256 for file in files},
        "files_read": list(dict.fromkeys([*request.config.files_read, *accounts])),
        "kernel_sources": sources,
        "variants": [each for each in variant_records(catalog) if (each.op, each.name) in measured],
    }


def timestamp(since_1970_s: float | None = None) -> str:
    """Of now, by default."""
    return datetime.fromtimestamp(since_1970_s or time.time(), UTC).isoformat(timespec="seconds")
