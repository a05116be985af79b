"""Measures and verifies the rows of one job, and keeps each as soon as it is known."""

import platform
import signal
import time
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from matmark.backends.host import processor_name
from matmark.catalog.descriptors import load_variant
from matmark.catalog.device import Device
from matmark.config.load import Config
from matmark.errors import InputError
from matmark.files import read_json, write_bytes, write_json
from matmark.measure.messages import HardwareChanged
from matmark.measure.outcome import Outcome
from matmark.measure.statistics import estimate
from matmark.pipeline.folder import RunFolder
from matmark.pipeline.measuring import RowMeasurement, measure, measurement_of
from matmark.pipeline.node import claim_devices, private_driver_caches
from matmark.pipeline.provenance import changed_files
from matmark.pipeline.records import KeptOutcome, Plan, PlannedRow, Request
from matmark.pipeline.tables import timestamp
from matmark.steps import run_step
from matmark.units import format_seconds, with_prefix

_SIGNAL_SPREAD_S = 2  # a scheduler signals a job's processes one after the other
_load_variant = cache(load_variant)


def main(run_root: Path, samples_file: Path) -> None:
    folder, config = RunFolder(run_root), read_json(RunFolder(run_root).request, Request).config
    plan = read_json(folder.plan(samples_file.parent.name), Plan)
    rows = plan.rows_of(samples_file.stem)
    try:
        if processor_name() != plan.node.processor:
            raise HardwareChanged(
                f"the plan was made on {plan.node.processor}, but this machine has {processor_name()}"
            )
        if config.cluster:
            with private_driver_caches():
                _measure(
                    rows,
                    claim_devices(rows, plan.node, config.cluster.classes[plan.node_class]),
                    config,
                    folder,
                )
        else:
            # A job can outlive a Snakemake that was killed. The next run waits, rather than time beside it.
            with folder.lock("timing", wait=True):
                _measure(rows, {each.id: each for each in plan.node.devices}, config, folder)
    except HardwareChanged as error:
        if config.cluster is None:
            raise InputError(f"{error}. Plan afresh with --config retry=failed") from None
        raise InputError(
            f"{platform.node()} is other hardware than was found for the node class '{plan.node_class}', "
            f"so nothing is measured on it: {error}. Narrow the class with `gpu` or `constraint`, "
            f"or pass this node over (on Slurm, `extra: --exclude={platform.node()}`); "
            "if all its nodes have changed, plan afresh with --config retry=failed"
        ) from None
    samples_file.touch()


def _measure(
    rows: list[PlannedRow], devices: Mapping[str, Device], config: Config, folder: RunFolder
) -> None:
    pending, killed = [_resumed(row, folder) for row in rows if not folder.result(row.id).is_file()], 0
    for each in measure(pending, devices, config.settings):
        row, outcome, params = each.row, each.outcome, dict(each.trial.params or {})
        if changed := changed_files(row.sources):
            raise InputError(f"{changed[0]} was edited during the run. Run again to measure it as it is now")
        if outcome is None:
            write_json(folder.sittings(row.id), (params, each.sittings))
            continue
        if outcome.status != "ok" and each.trial.keep_output:
            each.trial.keep_output.unlink(missing_ok=True)  # of an earlier sitting
        if config.cluster and _is_first_kill(row, outcome, folder):
            killed += 1
            continue
        write_json(
            folder.result(row.id), KeptOutcome(outcome, params, timestamp(), config.settings.timeout_s)
        )
        folder.sittings(row.id).unlink(missing_ok=True)
        print(_progress_line(row, outcome), flush=True)
    if killed:
        raise InputError(
            f"{killed} row(s) were killed from outside, perhaps for memory. They are left to a retry"
        )


def _resumed(row: PlannedRow, folder: RunFolder) -> RowMeasurement:
    measurement = measurement_of(row, _load_variant(Path(row.descriptor)), folder)
    if folder.sittings(row.id).is_file():
        params, measurement.sittings = read_json(
            folder.sittings(row.id), tuple[dict[str, int], list[Outcome]]
        )
        measurement.trial = replace(measurement.trial, params=params)
    return measurement


def _is_first_kill(row: PlannedRow, outcome: Outcome, folder: RunFolder) -> bool:
    """Most likely the job's memory ran out, which is no fault of the kernel's. The retry has more."""
    if outcome.signal not in (signal.SIGKILL, signal.SIGTERM):
        return False
    time.sleep(_SIGNAL_SPREAD_S)
    is_first = not folder.killed(row.id).exists()
    write_bytes(folder.killed(row.id), b"")
    return is_first


def _progress_line(row: PlannedRow, outcome: Outcome) -> str:
    problem = row.case.problem
    notes = [f"{name}={value}" for name, value in row.swept_params.items()] + [
        "on one thread"
    ] * row.single_threaded
    what = " ".join([row.device_id, row.variant, *notes, problem.dtype, problem.shape_text, problem.layout])
    if outcome.timing is None:
        return f"{what}: {outcome.status}: {outcome.reason}"
    median_s = estimate(outcome.timing.rounds).median_s
    return f"{what}: {format_seconds(median_s)}, {with_prefix(problem.work / median_s, problem.unit)}"


if __name__ == "__main__":
    run_step(main)
