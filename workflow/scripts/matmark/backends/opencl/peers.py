"""The libraries that OpenCL's kernels are measured against."""

from collections.abc import Callable

from matmark.backends.base import Launch
from matmark.backends.opencl.clblast import CLBlastGemm
from matmark.backends.opencl.clblast_library import find_clblast
from matmark.backends.opencl.launch import CopyLaunch

# Each takes the runway, the problem and the operands' buffers, and returns a Launch.
PEERS: dict[tuple[str, str], Callable[..., Launch]] = {
    ("clblast", "gemm"): CLBlastGemm,
    ("copy", "copy"): lambda runway, problem, at: CopyLaunch(
        runway, at["a"], at["b"], problem.output.size_bytes
    ),
}


def versions(driver: str) -> dict[str, str]:
    return {"copy": driver} | ({"clblast": clblast.version} if (clblast := find_clblast()) else {})
