"""Measures and verifies the rows of one batch, and keeps each as soon as it is known."""

import itertools
import os
import platform
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from matmark.backends.host import processor_name, usable_cores
from matmark.catalog.descriptors import load_variant
from matmark.catalog.device import Device
from matmark.catalog.variant import Variant
from matmark.cluster.node import claim_device, own_devices, private_driver_caches
from matmark.config.nodes import NodeClass
from matmark.errors import InputError
from matmark.files import read_json, write_bytes, write_json
from matmark.measure.bench import Bench, Trial
from matmark.measure.discovery import discover
from matmark.measure.messages import HardwareChanged
from matmark.measure.outcome import Outcome
from matmark.measure.sittings import Schedule
from matmark.measure.statistics import estimate
from matmark.measure.tuning import measure_tuned
from matmark.pipeline.benches import Benches
from matmark.pipeline.folder import RunFolder
from matmark.pipeline.provenance import changed_files
from matmark.pipeline.records import Job, KeptOutcome, PlannedRow
from matmark.pipeline.tables import timestamp
from matmark.steps import run_step
from matmark.units import format_seconds, with_prefix

_KILLED = re.compile(r"its process was ended by signal (9|15) ")
_SIGNAL_SPREAD_S = 2  # a scheduler signals a job's processes one after the other


def main(run_root: Path, done_file: Path) -> None:
    folder, batch = RunFolder(run_root), read_json(done_file.with_suffix(".json"), Job)
    try:
        if processor_name() != batch.processor:
            raise HardwareChanged(
                f"the plan was made on {batch.processor}, but this machine has {processor_name()}"
            )
        if batch.nodes:
            with private_driver_caches():
                _measure_on_cluster(batch, batch.nodes, folder)
        else:
            # A job can outlive a Snakemake that was killed. The next run waits, rather than time beside it.
            with folder.lock("timing", wait=True):
                for row, result in _measure(batch, {each.id: each for each in batch.devices}, folder):
                    _keep(row, result, folder)
    except HardwareChanged as error:
        if batch.nodes is None:
            raise InputError(f"{error}. Plan afresh with --config retry=failed") from None
        raise InputError(
            f"{platform.node()} is other hardware than was found for the node class '{batch.node_class}', "
            f"so nothing is measured on it: {error}. Narrow the class with `gpu` or `constraint`, "
            f"or pass this node over (on Slurm, `extra: --exclude={platform.node()}`); "
            "if all its nodes have changed, plan afresh with --config retry=failed"
        ) from None
    done_file.touch()


def _measure_on_cluster(batch: Job, nodes: NodeClass, folder: RunFolder) -> None:
    if (threads := max(row.threads for row in batch.rows)) > usable_cores():
        raise HardwareChanged(f"the plan was made for {threads} threads, but this job has {usable_cores()}")
    own = own_devices(discover({device.backend for device in batch.devices}), nodes, os.environ)
    devices = {planned.id: claim_device(planned, own) for planned in batch.devices}
    killed = 0
    for row, result in _measure(batch, devices, folder):
        if result.outcome.status == "crashed" and _KILLED.search(result.outcome.reason):
            time.sleep(_SIGNAL_SPREAD_S)
            # Most likely the job's memory ran out, which is no fault of the kernel's. The retry has more.
            if not folder.killed(row.id).exists():
                write_bytes(folder.killed(row.id), b"")
                killed += 1
                continue
        _keep(row, result, folder)
    if killed:
        raise InputError(
            f"{killed} row(s) were killed from outside, perhaps for memory. They are left to a retry"
        )


def _measure(
    batch: Job, devices: Mapping[str, Device], folder: RunFolder
) -> Iterator[tuple[PlannedRow, KeptOutcome]]:
    """The rows of one experiment and device take turns, sitting by sitting, so that all meet the same noise."""
    rows = [row for row in batch.rows if not folder.result(row.id).is_file()]
    variants = {path: load_variant(Path(path)) for path in {row.descriptor for row in rows}}

    def turn_key(row: PlannedRow) -> tuple[str, str]:
        return row.device_id, row.experiment if row.sittings > 1 else ""

    for (device_id, _), taking_turns in itertools.groupby(rows, turn_key):
        unfinished = list(taking_turns)
        with closing(Benches(devices[device_id], batch.settings)) as benches:
            while unfinished:
                turn, unfinished = unfinished, []
                for bench, row in benches.serve(turn):
                    if result := _sit(bench, row, variants[row.descriptor], folder):
                        yield row, result
                    else:
                        unfinished.append(row)


def _sit(bench: Bench, row: PlannedRow, variant: Variant, folder: RunFolder) -> KeptOutcome | None:
    """One more sitting. The row's result if that was its last; or else it is kept for the next."""
    schedule = Schedule(row.sample_s, row.sittings).for_launch(row.predicted_s or 0.0)
    trial = replace(_trial(row, variant, folder), rule=schedule.rule(bench.device))
    kept = folder.sittings(row.id)
    earlier = read_json(kept, list[KeptOutcome]) if kept.is_file() else []
    if earlier:
        params = earlier[0].params
        outcome = bench.measure_again(replace(trial, params=params))
    elif row.tune_s:
        outcome, params = measure_tuned(bench, trial, row.tune_s, row.swept)
    else:
        outcome, params = bench.measure(trial), row.params
    results = [*earlier, KeptOutcome(outcome, params, timestamp(), bench.settings.timeout_s)]
    if concluded := schedule.conclude([each.outcome for each in results]):
        if concluded.status != "ok" and trial.keep_output:
            trial.keep_output.unlink(missing_ok=True)  # of an earlier sitting
        return replace(results[-1], outcome=concluded)
    _refuse_edited(row)
    write_json(kept, results)
    return None


def _keep(row: PlannedRow, result: KeptOutcome, folder: RunFolder) -> None:
    _refuse_edited(row)
    write_json(folder.result(row.id), result)
    folder.sittings(row.id).unlink(missing_ok=True)
    print(_progress_line(row, result.outcome), flush=True)


def _refuse_edited(row: PlannedRow) -> None:
    if changed := changed_files(row.sources):
        raise InputError(f"{changed[0]} was edited during the run. Run again to measure it as it is now")


def _trial(row: PlannedRow, variant: Variant, folder: RunFolder) -> Trial:
    return Trial(
        variant,
        row.case,
        row.params,
        inputs=folder.inputs(row.case.data_id) if row.has_stored_inputs else None,
        reference=folder.reference(row.case.data_id) if row.has_stored_inputs else None,
        keep_output=folder.root / row.keep_output if row.keep_output else None,
        predicted_s=row.predicted_s or 0.0,
    )


def _progress_line(row: PlannedRow, outcome: Outcome) -> str:
    problem = row.case.problem
    notes = [f"{name}={row.params[name]}" for name in row.swept] + ["on one thread"] * row.single_threaded
    what = " ".join([row.device_id, row.variant, *notes, problem.dtype, problem.shape_text, problem.layout])
    if outcome.timing is None:
        return f"{what}: {outcome.status}: {outcome.reason}"
    median_s = estimate(outcome.timing.rounds).median_s
    return f"{what}: {format_seconds(median_s)}, {with_prefix(problem.work / median_s, problem.unit)}"


if __name__ == "__main__":
    run_step(main)
