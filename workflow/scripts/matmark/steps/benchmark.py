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
from matmark.dtypes import rate_unit
from matmark.errors import InputError
from matmark.files import read_json, write_bytes
from matmark.measure.messages import HardwareChanged
from matmark.measure.outcome import Outcome
from matmark.measure.statistics import estimate
from matmark.pipeline.folder import RunFolder
from matmark.pipeline.measuring import RowMeasurement, measure, measurement_of
from matmark.pipeline.node import claim_devices, private_driver_caches
from matmark.pipeline.preparing import is_prepared, prepare
from matmark.pipeline.provenance import changed_files
from matmark.pipeline.records import KeptOutcome, KeptSittings, Plan, PlannedRow, Request, Verdicts
from matmark.pipeline.seals import FileState, read_sealed, write_sealed
from matmark.pipeline.state import kept_outcome
from matmark.pipeline.tables import timestamp
from matmark.pipeline.timings import timings_csv
from matmark.statuses import FAILED_STATUSES
from matmark.steps import run_step
from matmark.units import format_rate, format_seconds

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
                    Verdicts({}),
                )
        else:
            # A job can outlive a Snakemake that was killed. The next run waits, rather than time beside it.
            with folder.lock("timing", wait=True):
                ahead = read_sealed(folder.verdicts(plan.node_class), Verdicts) or Verdicts({})
                _measure(rows, {each.id: each for each in plan.node.devices}, config, folder, ahead)
    except HardwareChanged as error:
        if config.cluster is None:
            raise InputError(f"{error}. Plan afresh with --config retry=failed") from None
        raise InputError(
            f"{platform.node()} is other hardware than was found for the node class '{plan.node_class}', "
            f"so nothing is measured on it: {error}. Narrow the class with `gpu` or `constraint`, "
            f"or pass this node over (on Slurm, `extra: --exclude={platform.node()}`); "
            "if all its nodes have changed, plan afresh with --config retry=failed"
        ) from None
    write_bytes(samples_file, timings_csv(rows, folder))


def _measure(
    rows: list[PlannedRow], devices: Mapping[str, Device], config: Config, folder: RunFolder, ahead: Verdicts
) -> None:
    pending, killed = [row for row in rows if not kept_outcome(row, folder)], 0
    for row in {row.stored_as: row for row in pending}.values():
        _mend_case(row, folder, thoroughly=False)
    while pending:
        measurements, pending = [_resumed(row, folder, config, ahead) for row in pending], []
        for each in measure(measurements, devices, config.settings):
            row, outcome, params = each.row, each.outcome, dict(each.trial.params or {})
            if changed := changed_files(row.sources):
                raise InputError(
                    f"{changed[0]} was edited during the run. Run again to measure it as it is now"
                )
            if outcome is None:
                folder.sittings(row.id).unlink(
                    missing_ok=True
                )  # ext4 would sync a file that replaces another
                write_sealed(folder.sittings(row.id), KeptSittings(each.sittings, params))
            elif config.cluster and _is_first_kill(row, outcome, folder):
                killed += 1
            elif outcome.status in FAILED_STATUSES and _mend_case(row, folder, thoroughly=True):
                pending.append(row)  # the fault may not have been the kernel's
            else:
                _keep(row, KeptOutcome(outcome, params, timestamp(), config.settings.timeout_s), folder)
    if killed:
        raise InputError(
            f"{killed} row(s) were killed from outside, perhaps for memory. They are left to a retry"
        )


def _resumed(row: PlannedRow, folder: RunFolder, config: Config, ahead: Verdicts) -> RowMeasurement:
    measurement = measurement_of(row, _load_variant(Path(row.descriptor)), folder, config.settings)
    measurement.trial = replace(measurement.trial, qualified=ahead.of_rows.get(row.id))
    if kept := read_sealed(folder.sittings(row.id), KeptSittings):
        measurement.trial, measurement.sittings = (
            replace(measurement.trial, params=kept.params),
            kept.outcomes,
        )
    return measurement


def _mend_case(row: PlannedRow, folder: RunFolder, thoroughly: bool) -> bool:
    """Whether the row's inputs or reference were damaged, and are now made again."""
    if row.stored_as is None or is_prepared(row.stored_as, row.case, folder, thoroughly):
        return False
    print(f"The inputs or the reference of {row.stored_as} are not what was written, so they are made again")
    prepare(row.stored_as, replace(row.case, problem=replace(row.case.problem, op=row.op)), folder)
    return True


def _keep(row: PlannedRow, kept: KeptOutcome, folder: RunFolder) -> None:
    if row.keep_output and kept.outcome.status == "ok":
        kept = replace(kept, output=FileState.of(folder.root / row.keep_output))
    elif row.keep_output:
        (folder.root / row.keep_output).unlink(missing_ok=True)  # of an earlier sitting
    write_sealed(folder.result(row.id), kept)
    folder.sittings(row.id).unlink(missing_ok=True)
    print(_progress_line(row, kept.outcome), flush=True)


def _is_first_kill(row: PlannedRow, outcome: Outcome, folder: RunFolder) -> bool:
    """Most likely the job's memory ran out, which is no fault of the kernel's. The retry has more."""
    if outcome.signal not in (signal.SIGKILL, signal.SIGTERM):
        return False
    time.sleep(_SIGNAL_SPREAD_S)
    is_first = not folder.killed(row.id).exists()
    write_bytes(folder.killed(row.id), b"")
    return is_first


def _progress_line(row: PlannedRow, outcome: Outcome) -> str:
    problem, what = row.case.problem, row.text
    if outcome.timing is None:
        return f"{what}: {outcome.status}: {outcome.reason}"
    median_s = estimate(outcome.timing.rounds).median_s
    rate = format_rate(problem.work / median_s, rate_unit(problem.unit, problem.dtype))
    return f"{what}: {format_seconds(median_s)}, {rate}"


if __name__ == "__main__":
    run_step(main)
