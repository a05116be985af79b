"""The probes that a run's rows need, as rows of their own. They go to ceilings.csv."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from matmark.catalog.ceilings import UNITS, ceiling_of, is_probe_of, probe_case
from matmark.catalog.descriptors import load_probes
from matmark.catalog.device import Device
from matmark.catalog.variant import Variant
from matmark.config.experiment import Experiment
from matmark.config.load import Config
from matmark.ops import OPS
from matmark.pipeline.records import Node, PlannedRow
from matmark.pipeline.rows import rows_of

_LONGEST_SAMPLING_S = 0.5


def probe_rows(
    rows: Sequence[PlannedRow], config: Config, catalog: Sequence[Variant], node: Node, place: str
) -> Iterator[PlannedRow]:
    """Each API of a GPU probes the arithmetic, and the first alone its memory, which takes long to fill.

    A software driver is not probed: its hardware is the CPU.
    """
    wanted: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        if row.settled is None:
            device = node.device(row.device_id)
            wanted[node.hardware(device)] |= _units_of(row, device)
    variants, memory_is_probed = [*load_probes(), *catalog], set()
    for device in (each for each in node.devices if not each.is_software):
        hardware = node.hardware(device)
        for name, unit in UNITS.items():
            if name in wanted[hardware] and (unit.is_arithmetic or hardware not in memory_is_probed):
                probes = [each for each in variants if is_probe_of(each, unit) and each.role != "user"]
                experiment = _experiment(name, config, device, node.threads)
                for row in rows_of(experiment, probes, place, device, node.threads, config.settings):
                    yield replace(row, variant=name, role="probe", stored_as=None)
        memory_is_probed.add(hardware)


def _units_of(row: PlannedRow, device: Device) -> set[str]:
    operation, ceiling = OPS[row.op], ceiling_of(row.ceilings, row.case.problem, device, row.params)
    if operation.is_arithmetic:
        return {ceiling.unit, operation.memory_ceiling} if ceiling else set()
    return {operation.memory_ceiling}


def _experiment(name: str, config: Config, device: Device, threads: int) -> Experiment:
    unit = UNITS[name]
    # Each sitting would fill a stream's memory anew, and in a brief run starting them would be most of the cost.
    is_worth_sittings = unit.is_arithmetic and config.settings.sample_s >= _LONGEST_SAMPLING_S
    return Experiment(
        name="ceilings",
        op=unit.op,
        cases=(probe_case(unit, device, threads),),
        variants=None,
        always=(),
        sweep={},
        keep_outputs=False,
        sample_s=min(config.settings.sample_s, _LONGEST_SAMPLING_S),
        tune_s=0.0,
        sittings=None if is_worth_sittings and config.document["sittings"] != 1 else 1,
    )
