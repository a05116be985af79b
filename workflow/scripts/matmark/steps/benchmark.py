"""Measures and verifies the rows of one batch, and keeps each as soon as it is known."""

import itertools
from contextlib import nullcontext
from pathlib import Path

from matmark.backends.host import processor_name
from matmark.catalog.descriptors import load_variant
from matmark.catalog.variant import Variant
from matmark.errors import InputError
from matmark.files import read_json, write_json
from matmark.measure.bench import Bench, Trial
from matmark.measure.messages import HardwareChanged
from matmark.measure.outcome import Outcome
from matmark.measure.statistics import estimate
from matmark.measure.tuning import measure_tuned
from matmark.pipeline.folder import LOCAL_NODE, RunFolder
from matmark.pipeline.provenance import changed_files
from matmark.pipeline.records import Batch, Result, Row
from matmark.pipeline.tables import timestamp
from matmark.steps import run_step
from matmark.units import format_seconds, with_prefix


def main(run_root: Path, done_file: Path) -> None:
    folder, batch = RunFolder(run_root), read_json(done_file.with_suffix(".json"), Batch)
    # A job can outlive a Snakemake that was killed. The next run waits for it, rather than time beside it.
    with folder.lock("timing", wait=True) if batch.node_class == LOCAL_NODE else nullcontext():
        try:
            _measure_batch(batch, folder)
        except HardwareChanged as error:
            raise InputError(f"{error}. Plan afresh with --config retry=failed") from None
    done_file.touch()


def _measure_batch(batch: Batch, folder: RunFolder) -> None:
    if processor_name() != batch.processor:
        raise HardwareChanged(
            f"the plan was made on {batch.processor}, but this machine has {processor_name()}"
        )
    rows = [row for row in batch.rows if not folder.result(row.id).is_file()]
    variants = {path: load_variant(Path(path)) for path in {row.descriptor for row in rows}}

    def worker_key(row: Row) -> tuple[int, str]:
        # A GPU's driver takes long to start, and keeps kernels apart. On the CPU they share a heap and threads.
        is_shared = batch.device.kind != "cpu" and row.role != "user"
        return row.threads, "" if is_shared else row.descriptor

    for (threads, _), group in itertools.groupby(rows, worker_key):
        with Bench(batch.device, batch.settings, threads) as bench:
            for row in group:
                trial = _trial(row, variants[row.descriptor], folder)
                if row.tune_s:
                    outcome, params = measure_tuned(bench, trial, row.tune_s, row.swept)
                else:
                    outcome, params = bench.measure(trial), row.params
                if changed := changed_files(row.sources):
                    raise InputError(
                        f"{changed[0]} was edited during the run. Run again to measure it as it is now"
                    )
                write_json(folder.result(row.id), Result(outcome, params, timestamp()))
                print(_progress_line(row, outcome), flush=True)


def _trial(row: Row, variant: Variant, folder: RunFolder) -> Trial:
    return Trial(
        variant,
        row.case,
        row.params,
        inputs=folder.inputs(row.case.data_id),
        reference=folder.reference(row.case.data_id),
        keep_output=folder.root / row.keep_output if row.keep_output else None,
        predicted_s=row.predicted_s or 0.0,
    )


def _progress_line(row: Row, outcome: Outcome) -> str:
    problem = row.case.problem
    notes = [f"{name}={row.params[name]}" for name in row.swept] + ["on one thread"] * row.single_threaded
    what = " ".join([row.device_id, row.variant, *notes, problem.dtype, problem.shape_text, problem.layout])
    if outcome.timing is None:
        return f"{what}: {outcome.status}: {outcome.reason}"
    median_s = estimate(outcome.timing.rounds).median_s
    return f"{what}: {format_seconds(median_s)}, {with_prefix(problem.work / median_s, problem.unit)}"


if __name__ == "__main__":
    run_step(main)
