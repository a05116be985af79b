"""Finding the devices, and choosing among them."""

import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from matmark.catalog.device import KINDS, Device
from matmark.declared_backends import BACKENDS
from matmark.errors import DeviceError, InputError, Unavailable
from matmark.measure.isolation import IsolatedWorker, Timeout
from matmark.measure.messages import ListDevices
from matmark.measure.visible_gpus import given_devices, witnesses_for


@dataclass(frozen=True)
class Discovery:
    devices: list[Device]
    unavailable: dict[str, str]  # for each back end without a device, why


def discover(backends: Iterable[str] = BACKENDS) -> Discovery:
    """The devices that this process may use: a scheduler may have given it only some of the GPUs."""
    found = _ask_all(asked := list(backends))
    others = _ask_all(witnesses_for(found.devices, os.environ) - set(asked)).devices
    given = [each for each in given_devices([*found.devices, *others], os.environ) if each.backend in asked]
    emptied = {device.backend for device in found.devices} - {device.backend for device in given}
    why = "none of its GPUs is known to be among those that CUDA_VISIBLE_DEVICES, or its like, allows"
    return Discovery(given, found.unavailable | dict.fromkeys(emptied, why))


def _ask_all(backends: Iterable[str]) -> Discovery:
    """Each back end is asked in a process of its own, so that a broken driver costs no other."""
    with ThreadPoolExecutor() as pool:
        answers = dict(pool.map(lambda backend: (backend, _ask(backend)), backends))
    return Discovery(
        [device for answer in answers.values() if isinstance(answer, list) for device in answer],
        {backend: answer for backend, answer in answers.items() if isinstance(answer, str)},
    )


def _ask(backend: str) -> list[Device] | str:
    worker = IsolatedWorker()
    try:
        return list(worker.ask(ListDevices(backend), 0))
    except (Unavailable, DeviceError, Timeout, OSError) as error:
        return " ".join(str(error).split())
    finally:
        worker.close(gently=False)


def backends_for(wanted: Sequence[str]) -> list[str]:
    named = {each.partition(":")[0] for each in wanted}
    return [backend for backend in BACKENDS if named & {backend, "all", "best"}]


def best_device(devices: Iterable[Device]) -> Device:
    """By kind. Among equals the earlier back end, but the CPU's own before a software driver."""
    return min(
        devices, key=lambda each: (KINDS.index(each.kind), each.is_software, BACKENDS[each.backend].rank)
    )


def select_devices(discovery: Discovery, wanted: Sequence[str]) -> list[Device]:
    """`wanted` is the config's `devices`. One that is named and missing is an error."""
    chosen = {device.id for name in wanted for device in _matching(discovery, name)}
    return [device for device in discovery.devices if device.id in chosen]


def one_of_each_model(devices: Sequence[Device], wanted: Sequence[str]) -> list[Device]:
    """Of identical GPUs, those that `wanted` names. Failing that the first, and the same one under all APIs."""
    kept = [device for device in devices if device.kind == "cpu" or device.id in wanted]
    for device in devices:
        model = (device.identity, device.compute_units)
        alike = [each for each in devices if (each.identity, each.compute_units) == model]
        if not any(each in kept for each in alike):
            kept.append(min(alike, key=lambda each: not any(map(each.is_same_gpu, kept))))
    return [device for device in devices if device in kept]


def _matching(discovery: Discovery, name: str) -> list[Device]:
    devices = discovery.devices
    if name == "best":
        found = [best_device(devices)] if devices else []
    elif name == "all":
        # A software driver only stands in: beside a GPU it would take most of the run, to no purpose.
        with_hardware = {device.backend for device in devices if not device.is_software}
        found = [each for each in devices if not (each.is_software and each.backend in with_hardware)]
    else:
        found = [device for device in devices if name in (device.backend, device.id)]
    if not found:
        backend = name.partition(":")[0]
        causes = [
            f"{each}: {why}"
            for each, why in discovery.unavailable.items()
            if backend in (each, "all", "best")
        ]
        present = ", ".join(f"{device.id} ({device.name})" for device in devices)
        detail = "; ".join(causes) or f"there is only {present}"
        raise InputError(
            f"devices: '{name}' is not on this machine ({detail}). `matmark devices` lists what is"
        )
    return found
