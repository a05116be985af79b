"""Putting a GPU's built-in kernels through the suite ahead of their benchmarks, while the inputs are being made."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from matmark.catalog.descriptors import load_builtin
from matmark.catalog.device import Device
from matmark.errors import Unavailable
from matmark.measure.bench import Bench, Settings, Trial
from matmark.measure.messages import HardwareChanged
from matmark.measure.outcome import Outcome
from matmark.pipeline.device_threads import on_each_device
from matmark.pipeline.provenance import changed_files
from matmark.pipeline.records import Node, PlannedRow

_LEAST_KERNELS = 8  # the suites of fewer take less time than starting their drivers once more
_SLOWNESS = 4  # of a busy machine, which is not to cost a case any of its launches
_OF_THE_DEVICE = (HardwareChanged, Unavailable, OSError)  # these are to stop its own benchmark, and no other


def rows_to_qualify(rows: Sequence[PlannedRow], node: Node) -> list[str]:
    """Their ids. On the processor there is nothing to gain, since the inputs are being made there.

    A user's kernel could hang the GPU for the others, and a tuned one has no params yet.
    """
    fit = [
        row
        for row in rows
        if row.role not in ("user", "probe") and not row.tune_s and node.device(row.device_id).kind != "cpu"
    ]
    kernels = {(row.device_id, row.descriptor, row.case.problem.dtypes) for row in fit}
    return [row.id for row in fit] if len(kernels) >= _LEAST_KERNELS else []


def qualify(rows: Sequence[PlannedRow], node: Node, settings: Settings) -> dict[str, Outcome]:
    """By the rows' ids, on all devices at once. A row that is left out gets its suite in its benchmark."""

    def on(device: Device) -> dict[str, Outcome]:
        return dict(_verdicts([row for row in rows if row.device_id == device.id], device, settings))

    return on_each_device(on, node.devices)


def _verdicts(rows: list[PlannedRow], device: Device, settings: Settings) -> Iterator[tuple[str, Outcome]]:
    with Bench(device, settings) as bench, suppress(*_OF_THE_DEVICE):
        for row in rows:
            patient = replace(settings, sample_s=_SLOWNESS * row.sample_s)
            outcome = bench.verdict_on(
                Trial(load_builtin(Path(row.descriptor)), row.case, row.params, settings=patient)
            )
            if changed_files(row.sources):  # this verdict is on other code, and the bench would repeat it
                return
            # Any other can be the fault of the jobs beside it, as on a GPU that admits one process.
            if outcome.status in ("ok", "wrong"):
                yield row.id, outcome
