"""GPUs that no test machine has, as each API would describe them."""

from dataclasses import replace

from matmark.catalog.device import Device, MatrixShape
from matmark.pipeline.records import Node

LIBRARIES = {
    "cuda": ("nvrtc", "cupy", "cublas", "cublas_tf32", "copy"),
    "opencl": ("clblast", "copy"),
    "vulkan": ("glslc", "copy"),
    "cpu": ("cc", "numpy", "numpy_limbs", "copy"),
}


def gpu(name, card, model="NVIDIA H200", **facts):
    """`name` is as vulkan:2, and `card` numbers the hardware, whichever API shows it."""
    backend, index = name.split(":")
    device = Device(
        *(backend, int(index), model, "discrete", "13.0", "580"),
        *(
            140 << 30,
            140 << 30,
            50 << 20,
            132,
            (1024, 1024, 64),
            1024,
            (2**31 - 1, 65535, 65535),
            227 << 10,
            32,
        ),
        compute_capability=90 if backend == "cuda" else 0,
        features=frozenset({"float16", "bfloat16", "float64", "subnormals", "tf32"}),
        matrix_shapes=(MatrixShape("float16", 16, 16, 16), MatrixShape("uint8", 16, 16, 32)),
        libraries=dict.fromkeys(LIBRARIES[backend], "1"),
        uuid=f"{card + 10:02x}" * 16,
        pci_address=f"0000:{card + 16:02x}:00",
    )
    return replace(device, **facts)


def processor(name):
    return gpu(name, 0, "a processor", kind="cpu", uuid="", pci_address="")


def gpu_node():
    devices = [gpu("cuda:0", 0), gpu("opencl:0", 0), gpu("vulkan:0", 0), processor("cpu:0")]
    return Node("node1", "a processor", "Linux", 4, {}, devices, {})
