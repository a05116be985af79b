"""Keeping to the GPUs that this process was given.

A scheduler names them in variables that bind CUDA and the vendors' OpenCL, but not Vulkan. Their numbers
mean nothing to Vulkan either, so its devices are matched with those of an API that obeys.
"""

from collections.abc import Mapping, Sequence

from matmark.catalog.device import Device

_NVIDIA_VARIABLES = ("CUDA_VISIBLE_DEVICES",)
_OTHER_VARIABLES = ("ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK")
_NO_GPU = ("", "-1", "NoDevFiles")


def is_nvidia(device: Device) -> bool:
    names = f"{device.name} {device.driver_version} {device.details.get('platform', '')}"
    return device.backend == "cuda" or (device.kind != "cpu" and "NVIDIA" in names)


def witnesses_for(devices: Sequence[Device], environment: Mapping[str, str]) -> set[str]:
    """The back ends whose devices `given_devices` needs to see beside these."""
    bound = [device for device in devices if _variable(device, environment)]
    return {"opencl" for device in bound if device.backend == "vulkan"} | {
        "cuda" for device in bound if is_nvidia(device)
    }


def given_devices(devices: Sequence[Device], environment: Mapping[str, str]) -> list[Device]:
    """A GPU that may be another job's is left out."""
    return [device for device in devices if _is_given(device, devices, environment)]


def _variable(device: Device, environment: Mapping[str, str]) -> str | None:
    names = () if device.kind == "cpu" else _NVIDIA_VARIABLES if is_nvidia(device) else _OTHER_VARIABLES
    return next((name for name in names if name in environment), None)


def _is_given(device: Device, devices: Sequence[Device], environment: Mapping[str, str]) -> bool:
    if device.backend == "cuda" or (variable := _variable(device, environment)) is None:
        return True
    entries = [entry for entry in environment[variable].split(",") if entry.strip() not in _NO_GPU]
    if not entries:
        return False
    kin = [each for each in devices if each.kind != "cpu" and is_nvidia(each) == is_nvidia(device)]
    for backend in ("cuda", "opencl"):
        witnesses = [each for each in kin if each.backend == backend and (each.uuid or each.pci_address)]
        if witnesses and (device.uuid or device.pci_address):
            return any(_is_one_gpu(device, witness) for witness in witnesses)
    if device.uuid and all(entry.startswith("GPU-") for entry in entries):
        return any(device.uuid.startswith(entry[4:].replace("-", "").lower()) for entry in entries)
    # Nothing tells which are meant. That is safe only if the system hides all the others.
    return sum(each.backend == device.backend for each in kin) <= len(entries)


def _is_one_gpu(device: Device, witness: Device) -> bool:
    """AMD's drivers disagree on UUIDs, and agree on the address. A MIG slice has its whole card's."""
    shares_address = bool(device.pci_address) and device.pci_address == witness.pci_address
    is_whole_card_of_slice = "MIG" in witness.name and "MIG" not in device.name
    return device.is_same_gpu(witness) or (shares_address and not is_whole_card_of_slice)
