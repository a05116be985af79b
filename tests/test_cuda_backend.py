"""The CUDA back end itself: its faults, its timer and its peers."""

import ctypes
import subprocess
import sys

import pytest

from matmark.backends import cuda
from matmark.backends.cuda import driver
from matmark.catalog.descriptors import load_variant
from matmark.errors import Unavailable
from matmark.measure.bench import Trial
from matmark.paths import PACKAGE
from matmark.problems.case import LAYOUTS
from support import builtin, builtin_variants, device_of, make_case

# In a process of its own, which keeps a CUDA context out of pytest's.
TIMER_SCRIPT = """
import time
import numpy as np
from matmark.backends.cuda import list_devices, open_session
from matmark.backends.cuda.binding import load_cupy
from matmark.backends.cuda.session import CudaLaunch

session, cupy = open_session(list_devices()[0], 1), load_cupy()
spin = cupy.RawKernel('''extern "C" __global__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {}
}''', "spin")

def on(stream):
    return lambda _: spin((1,), (1,), (np.int64(10_000_000),), stream=stream)

def slow_host(_):
    time.sleep(0.002)
    spin((1,), (1,), (np.int64(0),))

streams = cupy.cuda.Stream.null, cupy.cuda.Stream(), cupy.cuda.Stream(non_blocking=True)
for work in (*map(on, streams), slow_host):
    launch = CudaLaunch(session, work)
    samples = [(launch.time(), launch.can_time_later) for _ in range(9)]
    print(*np.median(samples, axis=0))
for work in (on(streams[0]), slow_host):
    print(np.median([wait() for wait in [CudaLaunch(session, work).time_later() for _ in range(9)]]))
"""


def python(script):
    done = subprocess.run([sys.executable, "-c", script], cwd=PACKAGE.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_without_a_driver_one_line_says_so(monkeypatch):
    def refuse(name):
        raise OSError(f"{name}: cannot open shared object file")

    driver.library.cache_clear()
    monkeypatch.setattr(ctypes, "CDLL", refuse)
    with pytest.raises(Unavailable, match=r"^there is no NVIDIA driver .*$"):
        cuda.list_devices()


def test_without_cupy_one_line_says_how_to_get_it():
    printed = python(
        "import sys; sys.modules['cupy'] = None\n"
        "from matmark.backends.cuda.binding import load_cupy\n"
        "try: load_cupy()\n"
        "except Exception as error: print(type(error).__name__, error)"
    )
    assert printed.startswith("Unavailable CuPy is not installed. Run `make env`")


@pytest.mark.gpu
def test_the_time_covers_other_streams_and_leaves_out_the_host():
    device_of("cuda")
    *waited, queued_s, queued_slow_host_s = map(float, python(TIMER_SCRIPT).split())
    own_s, blocking_s, non_blocking_s, slow_host_s = waited[::2]
    assert own_s > 0.003  # ten million cycles, at less than 3.3 GHz
    assert blocking_s == pytest.approx(own_s, rel=0.2)
    assert non_blocking_s == pytest.approx(own_s, rel=0.2)
    assert queued_s == pytest.approx(own_s, rel=0.2)
    assert 0 < slow_host_s < 0.0005
    assert 0 < queued_slow_host_s < 0.0005
    assert waited[1:6:2] == [1, 1, 0]  # samples of work on a non-blocking stream are never queued ahead


@pytest.mark.gpu
def test_arguments_that_do_not_fit_the_kernel_are_a_build_error(bench_for, tmp_path):
    (tmp_path / "mine.cu").write_text("__global__ void mine(size_t m, T* a, T* b) {}\n")
    (tmp_path / "mine.yaml").write_text(
        "{source: mine.cu, entry: mine, op: transpose, dtypes: [int32], block: [1], grid: [1], args: [m, a, b]}"
    )
    trial = Trial(load_variant(tmp_path / "mine.yaml"), make_case("transpose", "int32", 4, 4))
    outcome = bench_for("cuda").check(trial)
    assert outcome.status == "build_error"
    assert "takes parameters of [8, 8, 8] bytes, but args gives [4, 8, 8]" in outcome.reason


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_cublas_takes_16_bit_inputs_in_every_layout(bench_for, dtype):
    (peer,) = (each for each in builtin_variants() if each.name == "cublas" and each.serves("gemm", dtype))
    for layout in LAYOUTS:
        case = make_case("gemm", dtype, 33, 31, 17, layout=layout, alpha=0.5, beta=2)
        outcome = bench_for("cuda").check(Trial(peer, case))
        if outcome.status == "unsupported":
            pytest.skip(outcome.reason)
        assert (outcome.status, outcome.accuracy) == ("ok", "half"), outcome.reason


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", ["bfloat16", "float32", "float64"])
def test_cublaslts_search_leaves_c_alone_in_every_layout_and_in_batches(bench_for, dtype):
    (peer,) = (each for each in builtin_variants() if each.name == "cublaslt" and each.serves("gemm", dtype))
    for index, layout in enumerate(LAYOUTS):
        case = make_case("gemm", dtype, 40, 24, 56, layout=layout, alpha=0.5, beta=2, batch=1 + index % 3)
        bench = bench_for("cuda")
        if "cublaslt" not in bench.device.libraries:
            pytest.skip("cuBLASLt is not installed")
        outcome = bench.check(Trial(peer, case))
        assert (outcome.status, outcome.reason) == ("ok", "")


@pytest.mark.gpu
def test_managed_pages_migrate_in_the_first_launch_alone(bench_for):
    case = make_case("gemm", "float32", 1024, 1024, 256)
    timing = bench_for("cuda").measure(Trial(builtin("cuda", "gemm", "tiled_managed"), case)).timing
    assert timing.first_launch_s > 2 * timing.wall_s
