"""Finds the devices, and writes the plan: the rows, and the jobs that measure those without a result."""

import shutil
from contextlib import nullcontext
from pathlib import Path

from matmark.files import read_json
from matmark.pipeline.folder import RunFolder
from matmark.pipeline.node import describe_node, private_driver_caches
from matmark.pipeline.planning import Planner
from matmark.pipeline.records import Request
from matmark.pipeline.seals import write_sealed
from matmark.steps import run_step


def main(run_root: Path, plan_file: Path) -> None:
    folder, node_class = RunFolder(run_root), plan_file.parent.name
    request = read_json(folder.request, Request)
    with private_driver_caches() if request.config.cluster else nullcontext():
        node = describe_node(request, node_class)
        for device in node.devices:
            print(f"{device.id}: {device.name}" + (f" ({device.caveat})" if device.caveat else ""))
        for backend, why in node.unavailable.items():
            print(f"{backend} is left out: {why}")
        plan = Planner(request, node, node_class, folder).plan()
    shutil.rmtree(folder.jobs(node_class), ignore_errors=True)
    write_sealed(folder.latest_plan(node_class), plan)
    write_sealed(plan_file, plan)


if __name__ == "__main__":
    run_step(main)
