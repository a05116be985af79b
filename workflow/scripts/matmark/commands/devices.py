"""List the devices of every back end, and say why a back end has none."""

import argparse
from typing import TYPE_CHECKING

from matmark.units import format_bytes

if TYPE_CHECKING:
    from matmark.catalog.device import Device


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON, for scripts")


def run(arguments: argparse.Namespace) -> int:
    import msgspec

    from matmark.measure.discovery import best_device, discover

    discovery = discover()
    if arguments.json:
        print(msgspec.json.format(msgspec.json.encode(discovery, order="deterministic")).decode())
        return 0
    for device in discovery.devices:
        print(
            f"{device.id}  {device.name}" + ("  [best]" if device is best_device(discovery.devices) else "")
        )
        facts = {label: text for label, text in _facts(device).items() if text}
        for label, text in facts.items():
            print(f"    {label:<{max(map(len, facts))}}  {text}")
        print()
    for backend, why in discovery.unavailable.items():
        print(f"{backend} has no device: {why}")
    return 0


def _facts(device: "Device") -> dict[str, str]:
    facts = {
        "kind": device.kind,
        "note": device.caveat,
        "API": device.api_version,
        "driver": device.driver_version,
        "memory": f"{format_bytes(device.memory_bytes)}, largest buffer {format_bytes(device.max_buffer_bytes)}",
        "compute units": str(device.compute_units or ""),
    }
    if not device.is_host:
        block, grid = ("×".join(map(str, sizes)) for sizes in (device.max_block, device.max_grid))
        facts["largest block"] = (
            f"{block}, {device.max_block_threads} threads, {device.shared_bytes:,} bytes shared"
        )
        facts["largest grid"] = grid
        facts["subgroup"] = str(device.subgroup_size)
    facts["features"] = ", ".join(sorted(device.features))
    facts["matrix shapes"] = ", ".join(
        f"{each.element} {each.m}×{each.n}×{each.k}" for each in device.matrix_shapes
    )
    facts["libraries"] = "; ".join(f"{name} {version}" for name, version in device.libraries.items())
    return facts | device.details
