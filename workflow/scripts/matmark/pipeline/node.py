"""A job's machine: its devices, and that its GPUs are there, are its own, and are those of the plan."""

import os
import platform
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from matmark.backends.host import processor_name, usable_cores
from matmark.catalog.device import Device
from matmark.config.nodes import NodeClass
from matmark.errors import InputError
from matmark.measure.discovery import Discovery, backends_for, discover, one_of_each_model, select_devices
from matmark.measure.messages import HardwareChanged
from matmark.measure.visible_gpus import is_nvidia
from matmark.measure.worker import find_planned
from matmark.pipeline.provenance import package_versions
from matmark.pipeline.records import Node, PlannedRow, Request

_NVIDIA_DRIVER = Path("/dev/nvidiactl")
# By default these lie in the home folder, where jobs on many nodes would wait for each other's locks.
_DRIVER_CACHES = (
    "CUDA_CACHE_PATH",
    "CUPY_CACHE_DIR",
    "__GL_SHADER_DISK_CACHE_PATH",
    "MESA_SHADER_CACHE_DIR",
    "POCL_CACHE_DIR",
    "AMD_COMGR_CACHE_DIR",
    "NEO_CACHE_DIR",
)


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


@contextmanager
def private_driver_caches() -> Iterator[None]:
    """For the workers that are started within. matmark's own cache needs no locks, and stays shared."""
    with tempfile.TemporaryDirectory(prefix="matmark-", ignore_cleanup_errors=True) as folder:
        for name in _DRIVER_CACHES:
            (Path(folder) / name).mkdir()
            os.environ[name] = str(Path(folder) / name)
        yield


def own_devices(discovery: Discovery, nodes: NodeClass, environment: Mapping[str, str]) -> Discovery:
    """Numbered from 0 in each back end, so that a row keeps its name whichever GPU a job is given."""
    gpus = [device for device in discovery.devices if device.kind != "cpu" and nodes.gpu]
    if "CUDA_VISIBLE_DEVICES" in environment and any(map(is_nvidia, gpus)):
        gpus = list(filter(is_nvidia, gpus))  # the node's other GPUs are not part of the grant
    seen = max(Counter(device.backend for device in gpus).values(), default=0)
    if not nodes.exclusive and seen > nodes.gpus:
        raise InputError(
            f"the node class '{nodes.name}' asks for {nodes.gpus} GPU(s) of a shared node, but its job on "
            f"{platform.node()} sees {seen}, and nothing says which are its own. Set CUDA_VISIBLE_DEVICES "
            "in the class's `setup`, or make the class `exclusive`"
        )
    devices: list[Device] = []
    for device in discovery.devices:
        if device.kind == "cpu" or device in gpus:
            devices.append(replace(device, index=sum(each.backend == device.backend for each in devices)))
    emptied = {device.backend for device in discovery.devices} - {device.backend for device in devices}
    why = "this job was given none of its GPUs" if nodes.gpu else "the node class asks for no GPU"
    return Discovery(devices, discovery.unavailable | dict.fromkeys(emptied, why))


def check_gpus(discovery: Discovery, nodes: NodeClass, backends: Sequence[str]) -> None:
    """A class that asks for a GPU must not end up as a run without its rows. `backends` were searched."""
    if not nodes.gpu or set(backends) == {"cpu"}:
        return
    gpus = [device for device in discovery.devices if device.kind != "cpu"]
    if "cuda" in backends and _NVIDIA_DRIVER.exists():
        gpus = [device for device in gpus if device.kind != "integrated" or is_nvidia(device)]  # no stand-in
    place = f"the node class '{nodes.name}'"
    if not gpus:
        causes = "; ".join(f"{backend}: {why}" for backend, why in discovery.unavailable.items())
        raise InputError(
            f"{place} asks for a GPU, but its job on {platform.node()} finds none "
            f"({causes or 'there are only software drivers'}). Check its `partition` and `gpu`, load the driver "
            "in its `setup`, and for NVIDIA run `make env CUDA=13` (or 12) on the login node"
        )
    nvidia = list(filter(is_nvidia, gpus))
    if not nvidia or "cuda" not in backends:
        return
    cuda = next((device for device in nvidia if device.backend == "cuda"), None)
    if cuda is None or "cublas" not in cuda.libraries:
        lacking = (
            "cuBLAS is not installed" if cuda else f"CUDA does not work ({discovery.unavailable['cuda']})"
        )
        version = min(int(cuda.api_version.partition(".")[0]), 13) if cuda else "13` or `CUDA=12"
        raise InputError(
            f"{place} has {nvidia[0].name}, but {lacking}. Run `make env CUDA={version}` on the login node, "
            "or leave cuda out of the class's `devices`"
        )


def claim_devices(rows: Sequence[PlannedRow], node: Node, nodes: NodeClass) -> dict[str, Device]:
    """This job's devices for its rows, by the ids that they have in the plan."""
    if (threads := max(row.threads for row in rows)) > usable_cores():
        raise HardwareChanged(f"the plan was made for {threads} threads, but this job has {usable_cores()}")
    planned = {row.device_id: node.device(row.device_id) for row in rows}
    own = own_devices(discover({device.backend for device in planned.values()}), nodes, os.environ)
    return {name: claim_device(device, own) for name, device in planned.items()}


def claim_device(planned: Device, own: Discovery) -> Device:
    """This job's counterpart of a device that the plan's job saw. The worker finds it by its address."""
    present = [device for device in own.devices if device.backend == planned.backend]
    if not present or (planned.kind != "cpu" and planned.index >= len(present)):
        why = own.unavailable.get(planned.backend, f"it has {len(present)} device(s)")
        raise HardwareChanged(f"the plan was made for {planned.name} as {planned.id}, which it lacks ({why})")
    # By number, and not by address: where each GPU is measured, no two may fall on the same one.
    device = find_planned(replace(planned, uuid="?", pci_address="?"), present)
    if _equipment(device) != _equipment(planned):
        raise HardwareChanged(
            f"the plan was made for {planned.name} with {_equipment(planned)}, but here it has {_equipment(device)}"
        )
    return device


def _equipment(device: Device) -> str:
    units = [f"{device.compute_units} compute units"] * (device.kind != "cpu")
    return ", ".join([*units, *(f"{name} {version}" for name, version in sorted(device.libraries.items()))])
