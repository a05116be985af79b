"""Deciding which rows a run has on this machine, and which of them are still to be measured."""

import os
import platform
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from matmark.backends.host import processor_name, usable_cores
from matmark.catalog.device import Device
from matmark.catalog.variant import Variant
from matmark.cluster.node import check_gpus, own_devices
from matmark.config.experiment import Experiment
from matmark.errors import InputError, Unsupported
from matmark.files import fingerprint, read_json, write_json
from matmark.measure.bench import Bench, Trial
from matmark.measure.capacity import check_disk
from matmark.measure.discovery import backends_for, discover, one_of_each_model, select_devices
from matmark.measure.outcome import Outcome, outcome_of_error
from matmark.pipeline.batching import stored_cases
from matmark.pipeline.ceilings import probe_rows
from matmark.pipeline.folder import RunFolder
from matmark.pipeline.prediction import predict_rate
from matmark.pipeline.provenance import package_versions
from matmark.pipeline.records import KeptOutcome, Node, Plan, PlannedRow, Request
from matmark.pipeline.rows import make_row, rows_of
from matmark.problems.case import Case, Problem, default_values
from matmark.problems.storage import REFERENCE_INDEX, stored_bytes
from matmark.units import format_seconds

_RETRIED_STATUSES = ("crashed", "timeout", "build_error")


def describe_node(request: Request, node_class: str) -> Node:
    config = request.config
    nodes = config.cluster.classes[node_class] if config.cluster else None
    wanted = nodes.devices if nodes and nodes.devices else config.devices
    discovery = discover(backends_for(wanted))
    if nodes:
        discovery = own_devices(discovery, nodes, os.environ)
        check_gpus(discovery, nodes, backends_for(wanted))
    devices = select_devices(discovery, wanted)
    return Node(
        host=platform.node(),
        processor=processor_name(),
        system=platform.platform(),
        threads=min(nodes.threads if nodes else request.cores, usable_cores()),
        packages=package_versions(),
        devices=devices if config.each_gpu else one_of_each_model(devices, wanted),
        unavailable=discovery.unavailable,
    )


def plan_rows(
    request: Request, catalog: Sequence[Variant], node: Node, node_class: str, folder: RunFolder
) -> list[PlannedRow]:
    config, rows, place = request.config, [], _place(request, node_class)
    for device in node.devices:
        with Bench(device, config.settings, node.threads) as many, Bench(device, config.settings) as one:
            for experiment in config.experiments:
                planned = list(rows_of(experiment, catalog, place, device, node.threads, config.settings))
                _forget_unwanted(planned, request, folder)
                prober = _Prober(experiment, catalog, folder, {1: one, node.threads: many}, config.budget_s)
                rows += prober.hold_to_budget(planned)
    return _hold_to_disk(rows, folder)


def plan_ceilings(
    request: Request,
    catalog: Sequence[Variant],
    node: Node,
    plan: Plan,
    earlier: Plan | None,
    folder: RunFolder,
) -> list[PlannedRow]:
    """The probes for all of the plan's rows. A device that only carried rows have keeps those that it had."""
    if not request.config.ceilings:
        return []
    present = {device.id for device in node.devices}
    here = [row for row in plan.rows if row.device_id in present]
    rows = list(probe_rows(here, request.config, catalog, node, _place(request, plan.node_class)))
    _forget_unwanted(rows, request, folder)
    rows = _hold_to_disk(rows, folder)
    absent = {device.id for device in plan.node.devices} - present
    return rows + [row for row in (earlier.ceilings if earlier else []) if row.device_id in absent]


def _place(request: Request, node_class: str) -> str:
    if request.config.cluster is None:
        return node_class
    nodes = request.config.cluster.classes[node_class]
    return fingerprint(node_class, nodes.exclusive, nodes.setup)  # its other keys cannot change a figure


def is_pending(row: PlannedRow, folder: RunFolder) -> bool:
    return row.settled is None and not folder.result(row.id).is_file()


def carried_over(earlier: Plan | None, node: Node, request: Request) -> tuple[list[PlannedRow], Node]:
    """The rows that stay under `only`, and the node with their devices too. The hardware must be the same."""
    config = request.config
    others = {entry["name"] for entry in config.document["experiments"]} - {
        each.name for each in config.experiments
    }
    rows = [row for row in earlier.rows if row.experiment in others] if earlier else []
    if earlier is None or not rows:
        return [], node
    if change := hardware_change(earlier.node, node):
        raise InputError(
            f"the run '{config.run}' holds rows of other experiments from other hardware: {change}. "
            "Name another run with run=NAME, or leave out only= to measure all of it again"
        )
    devices = {row.device_id: earlier.node.device(row.device_id) for row in rows}
    return rows, replace(node, devices=list((devices | {each.id: each for each in node.devices}).values()))


def hardware_change(before: Node, now: Node) -> str:
    if before.processor != now.processor:
        return f"the processor was {before.processor}, and is now {now.processor}"
    present = {device.id: device for device in now.devices}
    for old in before.devices:
        new = present.get(old.id, old)
        if (new.identity, new.libraries) != (old.identity, old.libraries):
            return f"{old.id} was {_described(old)}, and is now {_described(new)}"
    return ""


def _described(device: Device) -> str:
    return f"{device.name} ({', '.join(dict.fromkeys([device.driver_version, *device.libraries.values()]))})"


def _forget_unwanted(rows: Iterable[PlannedRow], request: Request, folder: RunFolder) -> None:
    for row in rows:
        if request.remeasure:
            folder.sittings(row.id).unlink(missing_ok=True)
        path = folder.result(row.id)
        if not path.is_file():
            continue
        result, config = read_json(path, KeptOutcome), request.config
        retried = config.retry == "failed" and result.outcome.status in _RETRIED_STATUSES
        has_more_time = result.outcome.status == "timeout" and config.settings.timeout_s > result.timeout_s
        if retried or has_more_time or request.remeasure:
            path.unlink()
            folder.killed(row.id).unlink(missing_ok=True)  # it gets its retry with more memory again


class _Prober:
    """Times the variants of one experiment on small squares. Each time is kept, like a row's."""

    def __init__(
        self,
        experiment: Experiment,
        catalog: Sequence[Variant],
        folder: RunFolder,
        benches: dict[int, Bench],
        budget_s: float,
    ) -> None:
        self._experiment, self._folder, self._benches, self._budget_s = experiment, folder, benches, budget_s
        self._variants = {str(variant.descriptor): variant for variant in catalog}

    def hold_to_budget(self, rows: list[PlannedRow]) -> list[PlannedRow]:
        alike = defaultdict(list)
        for row in rows:
            if is_pending(row, self._folder):
                alike[fingerprint(row.descriptor, self._swept(row), row.threads)].append(row)
        decided: dict[str, PlannedRow] = {}
        for group in alike.values():
            if rate := self._rate(max(group, key=lambda row: row.case.problem.work)):
                decided |= {row.id: self._decide(row, row.case.problem.work / rate) for row in group}
        return [decided.get(row.id, row) for row in rows]

    def _swept(self, row: PlannedRow) -> dict[str, int]:
        return {name: row.params[name] for name in row.swept}

    def _decide(self, row: PlannedRow, predicted_s: float) -> PlannedRow:
        if predicted_s <= self._budget_s or row.variant in self._experiment.always:
            return replace(row, predicted_s=predicted_s)
        reason = (
            f"a launch is predicted to take {format_seconds(predicted_s)}; budget_s is {self._budget_s:g}"
        )
        return replace(row, predicted_s=predicted_s, settled=Outcome("skipped", reason))

    def _rate(self, largest: PlannedRow) -> float | None:
        variant, bench = self._variants[largest.descriptor], self._benches[largest.threads]
        failed = False

        def time_launch(problem: Problem) -> float | None:
            nonlocal failed
            case = Case(problem, default_values(problem.dtype), dict.fromkeys(problem.inputs, 0))
            probe = make_row(
                self._experiment, variant, case, bench.device, self._swept(largest), bench.threads
            )
            if failed or probe.settled:
                return None
            path = self._folder.probe(probe.id)
            if path.is_file():
                return read_json(path, float)
            launch_s = bench.time_once(Trial(variant, case, probe.params))
            if not (failed := launch_s is None):  # the benchmark will say why; one hang here is enough
                write_json(path, launch_s)
            return launch_s

        return predict_rate(largest.case.problem, self._budget_s, time_launch)


def _hold_to_disk(rows: list[PlannedRow], folder: RunFolder) -> list[PlannedRow]:
    """The smallest cases claim their room first."""
    free_bytes, temporary_bytes = (
        shutil.disk_usage(place).free for place in (folder.root, tempfile.gettempdir())
    )
    problems = {row.case.data_id: row.case.problem for row in rows if is_pending(row, folder)}
    stored, refused = stored_cases(rows), {}
    for data_id, problem in sorted(problems.items(), key=lambda item: stored_bytes(item[1])):
        is_to_be_stored = data_id in stored and not (folder.reference(data_id) / REFERENCE_INDEX).is_file()
        needed_bytes = stored_bytes(problem) if is_to_be_stored else 0
        try:
            check_disk(problem, needed_bytes, free_bytes, temporary_bytes)
            free_bytes -= needed_bytes
        except Unsupported as error:
            refused[data_id] = outcome_of_error(error)
    return [
        replace(row, settled=refused.get(row.case.data_id)) if is_pending(row, folder) else row
        for row in rows
    ]
