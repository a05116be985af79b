"""Vulkan through the `vulkan` binding, with GLSL compiled by glslc, timed by timestamp queries."""

import os
import sys
from functools import cache
from pathlib import Path

from matmark.backends.base import Session
from matmark.backends.vulkan.compiler import compile_shader, shader_code, shader_text
from matmark.backends.vulkan.spirv import unset_constants
from matmark.catalog.device import Device
from matmark.catalog.launch import Pass
from matmark.errors import Unavailable

DRIVER_COMPILES = True


def list_devices() -> list[Device]:
    import_binding()
    from matmark.backends.vulkan.devices import find_devices

    return [device for device, _ in find_devices()]


def open_session(device: Device, threads: int) -> Session:
    import_binding()
    from matmark.backends.vulkan.devices import find_devices
    from matmark.backends.vulkan.session import VulkanSession

    return VulkanSession(*find_devices()[device.index], threads)


def build(launch: Pass, device: Device) -> bytes:
    return shader_code(launch, device)


def doubts(launch: Pass, device: Device) -> str:
    """What a wrong result may be due to, if anything."""
    unset = unset_constants(
        compile_shader(shader_text(launch, device), launch.build.flags), launch.specialization
    )
    return f"`specialization` leaves these constants at their defaults: {', '.join(unset)}" if unset else ""


@cache
def import_binding() -> None:
    # The loader looks for drivers and layers under these folders, and knows nothing of our environment.
    folders = os.environ.get("XDG_DATA_DIRS") or "/usr/local/share:/usr/share"
    os.environ["XDG_DATA_DIRS"] = os.pathsep.join([folders, str(Path(sys.prefix) / "share")])
    try:
        import vulkan  # noqa: F401
    except ImportError as error:
        raise Unavailable(f"the binding does not load ({error}). Install it: pip install vulkan") from None
    except OSError:
        raise Unavailable(
            "there is no Vulkan loader. Install libvulkan1, or conda-forge's libvulkan-loader"
        ) from None
