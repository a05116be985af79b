"""Finds the devices, and writes the plan with one file for each benchmark job."""

import shutil
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from matmark.catalog.descriptors import load_catalog
from matmark.cluster.node import private_driver_caches
from matmark.cluster.sizing import shared_case
from matmark.config.load import Config
from matmark.files import read_json, write_json
from matmark.pipeline.batching import make_batches, stored_cases
from matmark.pipeline.folder import RunFolder
from matmark.pipeline.planning import (
    carried_over,
    describe_node,
    hardware_change,
    is_pending,
    plan_ceilings,
    plan_rows,
)
from matmark.pipeline.records import Node, Plan, Request
from matmark.steps import run_step


def main(run_root: Path, plan_file: Path) -> None:
    folder = RunFolder(run_root)
    request = read_json(folder.request(plan_file.parent.name), Request)
    with private_driver_caches() if request.config.cluster else nullcontext():
        write_plan(request, describe_node(request, plan_file.parents[1].name), folder, plan_file)


def write_plan(request: Request, node: Node, folder: RunFolder, plan_file: Path) -> None:
    stamp, node_class = plan_file.parent.name, plan_file.parents[1].name
    _print_devices(node)
    latest = folder.latest_plan(node_class)
    earlier = read_json(latest, Plan) if latest.is_file() else None
    carried_rows, whole_node = carried_over(earlier, node, request)
    if earlier and (change := hardware_change(earlier.node, node)):
        print(f"The hardware has changed, so its rows are measured again: {change}")

    catalog = load_catalog(request.config.kernel_dirs)
    rows = plan_rows(request, catalog, node, node_class, folder)
    for name in (each.name for each in request.config.experiments):
        if all(row.experiment != name for row in rows):
            print(f"'{name}' has no rows on {node_class}: none of its variants is for one of these devices")
    order = [entry["name"] for entry in request.config.document["experiments"]]
    all_rows = sorted([*carried_rows, *rows], key=lambda row: order.index(row.experiment))
    experiments = {row.experiment: earlier.experiments[row.experiment] for row in carried_rows if earlier}
    plan = Plan(node_class, whole_node, all_rows, [], experiments | _definitions(request.config))
    ceilings = plan_ceilings(request, catalog, node, plan, earlier, folder)

    pending, present = [row for row in rows if is_pending(row, folder)], {each.id for each in node.devices}
    probes = [row for row in ceilings if row.device_id in present and is_pending(row, folder)]
    if request.config.cluster is None:
        for data_id, case in stored_cases(pending).items():
            write_json(folder.case(data_id), shared_case(case))
    batches = make_batches([*pending, *probes], request.config, node_class, node, folder, stamp)
    for name, batch in batches.items():
        write_json(plan_file.with_name(f"{name}.json"), batch)

    plan = replace(plan, batches=list(batches), ceilings=ceilings)
    write_json(latest, plan)
    write_json(plan_file, plan)
    for other in folder.plans(node_class).iterdir():
        if other.is_dir() and other.name != stamp:
            shutil.rmtree(other, ignore_errors=True)
    settled = sum(row.settled is not None for row in rows)
    print(
        f"{len(pending)} rows to measure, {len(rows) - len(pending) - settled} kept, {settled} that will not run"
        + (f"; and {len(probes)} probes of ceilings" if probes else "")
    )


def _definitions(config: Config) -> dict[str, dict[str, Any]]:
    document, selected = config.document, {experiment.name for experiment in config.experiments}
    settings = {key: document[key] for key in ("sample_s", "sittings", "budget_s", "tune_s", "flush_cache")}
    resized = {"shapes": [document["size"]]} if document["size"] else {}
    return {
        each["name"]: settings | each | resized
        for each in document["experiments"]
        if each["name"] in selected
    }


def _print_devices(node: Node) -> None:
    for device in node.devices:
        print(f"{device.id}: {device.name}" + (f" ({device.caveat})" if device.caveat else ""))
    for backend, why in node.unavailable.items():
        print(f"{backend} is left out: {why}")


if __name__ == "__main__":
    run_step(main)
