"""Deciding which rows a run has on this machine, and which of them are still to be measured."""

import shutil
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

from matmark.catalog.auto import library_calls
from matmark.catalog.descriptors import load_catalog, load_probes
from matmark.catalog.device import Device
from matmark.config.experiment import Experiment
from matmark.config.load import Config
from matmark.errors import InputError, Unsupported
from matmark.files import fingerprint
from matmark.measure.bench import Bench
from matmark.measure.capacity import check_disk
from matmark.measure.outcome import outcome_of_error
from matmark.pipeline.building import build_ahead
from matmark.pipeline.ceilings import probe_rows
from matmark.pipeline.device_threads import on_each_device
from matmark.pipeline.folder import RunFolder
from matmark.pipeline.jobs import bundle_of_cases, make_jobs, make_parts
from matmark.pipeline.launch_time import Predictor
from matmark.pipeline.preparing import is_prepared
from matmark.pipeline.qualifying import rows_to_qualify
from matmark.pipeline.records import Node, Plan, PlannedRow, Request
from matmark.pipeline.rows import rows_of
from matmark.pipeline.state import kept_outcome, latest_plan
from matmark.problems.storage import stored_bytes
from matmark.results.ceilings import ids_above_ceiling
from matmark.results.run import load_run
from matmark.text import listing, shorten

_RETRIED_STATUSES = ("crashed", "timeout", "build_error")


class Planner:
    def __init__(self, request: Request, node: Node, node_class: str, folder: RunFolder) -> None:
        self._request, self._node, self._node_class, self._folder = request, node, node_class, folder
        self._config, self._catalog = request.config, load_catalog(request.config.kernel_dirs)
        variants = (*self._catalog, *library_calls(), *load_probes())
        self._variants = {str(variant.descriptor): variant for variant in variants}
        self._nodes = nodes = request.config.cluster.classes[node_class] if request.config.cluster else None
        # A class's other keys cannot change a figure.
        self._place = fingerprint(node_class, nodes.exclusive, nodes.setup) if nodes else node_class

    def plan(self) -> Plan:
        config, node = self._config, self._node
        earlier = latest_plan(self._node_class, self._folder) or Plan(self._node_class, node, [], {})
        carried = self._carried_over(earlier)
        rows = self._hold_to_disk(self._predicted_rows())
        order = [entry["name"] for entry in config.document["experiments"]]
        all_rows = sorted([*carried, *rows], key=lambda row: order.index(row.experiment))

        # A device that only carried rows have stays in the plan, with the probes that it had.
        absent = {row.device_id for row in carried} - {device.id for device in node.devices}
        probes = self._probes_for([row for row in all_rows if row.device_id not in absent])
        self._forget_unwanted(probes)
        probes = self._hold_to_disk(probes)
        pending, pending_probes = (list(filter(self._is_pending, each)) for each in (rows, probes))
        settled = sum(row.settled is not None for row in rows)
        print(
            f"{len(pending)} rows to measure, {len(rows) - len(pending) - settled} kept, {settled} that will not run"
            + (f"; and {len(pending_probes)} probes of ceilings" if pending_probes else "")
        )
        notes, bundle_of = list(self._left_out(rows)), bundle_of_cases(config)
        print(*notes, sep="\n", end="\n" * bool(notes))
        return Plan(
            self._node_class,
            replace(node, devices=[*map(earlier.node.device, sorted(absent)), *node.devices]),
            all_rows,
            {row.experiment: earlier.experiments[row.experiment] for row in carried} | _definitions(config),
            probes + [row for row in earlier.ceilings if config.ceilings and row.device_id in absent],
            make_jobs([*pending, *pending_probes], config, self._nodes),
            self._request.stamp,
            time.time_ns(),
            sorted({bundle_of[row.stored_as] for row in rows if row.stored_as and not row.settled}),
            notes,
            {} if self._nodes else make_parts(pending, config),
            [] if self._nodes else rows_to_qualify(pending, node),
        )

    def preview(self) -> tuple[list[PlannedRow], list[PlannedRow]]:
        """All rows and probes, and those to be measured, before any prediction. It changes nothing."""
        node, experiments = self._node, self._config.experiments
        rows = [row for device in node.devices for each in experiments for row in self._rows_of(each, device)]
        rows += self._probes_for(rows)
        return rows, [row for row in rows if self._is_pending(row) or self._is_unwanted(row)]

    def _left_out(self, rows: list[PlannedRow]) -> Iterator[str]:
        place, present = "here" if self._nodes is None else f"on {self._node_class}", defaultdict(set)
        for row in rows:
            present[row.experiment].add(row.variant)
        absent = defaultdict(list)  # by the back ends that have them
        for experiment in self._config.experiments:
            if not present[experiment.name]:
                yield f"'{experiment.name}' has no rows {place}: none of its variants is for one of the devices"
            for name in dict.fromkeys((*(experiment.variants or ()), *experiment.always)):
                if name not in present[experiment.name]:
                    backends = {
                        each.backend for each in experiment.select(self._catalog) if each.name == name
                    }
                    absent[tuple(sorted(backends))].append(name)
        for needed, names in absent.items():
            causes = [
                f"{each} ({shorten(self._node.unavailable.get(each, 'not in `devices`'), 80)})"
                for each in needed
            ]
            lacking = " or ".join(causes) or "a back end in `backends`"
            yield f"Not measured {place}: {listing(names)}, for lack of {lacking}"

    def _carried_over(self, earlier: Plan) -> list[PlannedRow]:
        """The rows that stay under `only`. The hardware must be the same."""
        config = self._config
        others = {each["name"] for each in config.document["experiments"]} - {
            each.name for each in config.experiments
        }
        rows = [row for row in earlier.rows if row.experiment in others]
        if change := _hardware_change(earlier.node, self._node):
            if rows:
                raise InputError(
                    f"the run '{config.run}' holds rows of other experiments from other hardware: {change}. "
                    "Name another run with run=NAME, or leave out only= to measure all of it again"
                )
            print(f"The hardware has changed, so its rows are measured again: {change}")
        return rows

    def _predicted_rows(self) -> list[PlannedRow]:
        """Builds all devices' kernels at once, and then times them on small squares.

        A discrete GPU's clock does not see the host's load, so it is timed as soon as its squares are built.
        If its driver refuses, as one may while another API has the GPU, it is tried again by itself.
        """
        config, devices = self._config, self._node.devices
        planned = {each.id: [self._rows_of(x, each) for x in config.experiments] for each in devices}
        rows = [row for of_device in planned.values() for each in of_device for row in each]
        self._forget_unwanted(rows)
        pending, gpus = list(filter(self._is_pending, rows + self._probes_for(rows))), threading.Lock()
        decided = dict[str, PlannedRow]()

        def predict(device: Device) -> bool:
            """Whether the driver made every launch."""
            settings, threads = config.settings, self._node.threads
            with Bench(device, settings, threads) as many, Bench(device, settings) as one:
                predictor = Predictor(
                    self._variants, self._folder, {1: one, threads: many}, config.budget_s, gpus
                )
                for experiment, own in zip(config.experiments, planned[device.id], strict=True):
                    decided.update(predictor.hold_to_budget(experiment, filter(self._is_pending, own)))
            return not predictor.has_met_device_error

        def build_and_predict(device: Device) -> dict[str, bool]:
            own = [row for row in pending if row.device_id == device.id]
            succeeded = {device.id: False}

            def predict_early() -> None:
                succeeded[device.id] = device.kind == "discrete" and predict(device)

            build_ahead(own, self._variants, device, self._node.threads, config.budget_s, predict_early)
            return succeeded

        is_predicted = on_each_device(build_and_predict, devices)
        for device in (each for each in devices if not is_predicted[each.id]):
            predict(device)
        return [decided.get(row.id, row) for row in rows]

    def _rows_of(self, experiment: Experiment, device: Device) -> list[PlannedRow]:
        return list(
            rows_of(experiment, self._catalog, self._place, device, self._node.threads, self._config.settings)
        )

    def _probes_for(self, rows: list[PlannedRow]) -> list[PlannedRow]:
        wanting = rows if self._config.ceilings else []
        return list(probe_rows(wanting, self._config, self._catalog, self._node, self._place))

    def _is_pending(self, row: PlannedRow) -> bool:
        return row.settled is None and kept_outcome(row, self._folder) is None

    def _is_unwanted(self, row: PlannedRow) -> bool:
        """Whether it has an outcome, and is to be measured again all the same."""
        if row.settled or (kept := kept_outcome(row, self._folder)) is None:
            return False
        config, outcome = self._config, kept.outcome
        return (
            self._request.remeasure
            or (outcome.status == "timeout" and config.settings.timeout_s > kept.timeout_s)
            or (config.retry == "failed" and outcome.status in _RETRIED_STATUSES)
            or (
                config.retry == "warned"
                and bool(outcome.timing and (outcome.timing.warnings or outcome.warnings))
            )
            or (config.retry == "warned" and row.id in self._above_ceiling)
        )

    @cached_property
    def _above_ceiling(self) -> set[str]:
        """Only the last tables have that warning. Its cause may as well be a probe that was disturbed."""
        try:
            return ids_above_ceiling(load_run(self._folder.root))
        except InputError:  # there are none
            return set()

    def _forget_unwanted(self, rows: Iterable[PlannedRow]) -> None:
        for row in rows:
            if self._request.remeasure:
                self._folder.sittings(row.id).unlink(missing_ok=True)
            if self._is_unwanted(row):
                self._folder.result(row.id).unlink()
                self._folder.killed(row.id).unlink(
                    missing_ok=True
                )  # it gets its retry with more memory again

    def _hold_to_disk(self, rows: list[PlannedRow]) -> list[PlannedRow]:
        """The smallest cases claim their room first."""
        free_bytes = shutil.disk_usage(self._folder.root).free
        temporary_bytes = shutil.disk_usage(tempfile.gettempdir()).free
        pending, refused = {row.case.data_id: row for row in rows if self._is_pending(row)}, {}
        for name, row in sorted(pending.items(), key=lambda item: stored_bytes(item[1].case.problem)):
            is_to_be_stored = row.stored_as and not is_prepared(row.stored_as, row.case, self._folder)
            needed_bytes = stored_bytes(row.case.problem) if is_to_be_stored else 0
            try:
                check_disk(row.case.problem, needed_bytes, free_bytes, temporary_bytes)
                free_bytes -= needed_bytes
            except Unsupported as error:
                refused[name] = outcome_of_error(error)
        return [
            replace(row, settled=refused.get(row.case.data_id)) if self._is_pending(row) else row
            for row in rows
        ]


def _definitions(config: Config) -> dict[str, dict[str, Any]]:
    document, selected = config.document, {experiment.name for experiment in config.experiments}
    settings = {key: document[key] for key in ("sample_s", "sittings", "budget_s", "tune_s", "flush_cache")}
    resized = {"shapes": [document["size"]]} if document["size"] else {}
    return {
        each["name"]: settings | each | resized
        for each in document["experiments"]
        if each["name"] in selected
    }


def _hardware_change(before: Node, now: Node) -> str:
    if before.processor != now.processor:
        return f"the processor was {before.processor}, and is now {now.processor}"
    present = {device.id: device for device in now.devices}
    for old in before.devices:
        new = present.get(old.id, old)
        # A library that has come or gone, as with a new peer, has not changed the others' figures.
        is_updated = any(
            new.libraries.get(name, version) != version for name, version in old.libraries.items()
        )
        if new.identity != old.identity or is_updated:
            return f"{old.id} was {_described(old)}, and is now {_described(new)}"
    return ""


def _described(device: Device) -> str:
    return f"{device.name} ({', '.join(dict.fromkeys([device.driver_version, *device.libraries.values()]))})"
