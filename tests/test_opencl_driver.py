"""Our use of OpenCL itself: finding drivers, building, timing, and what a user's kernel is told."""

import shutil
import sys
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from matmark.backends import load_backend
from matmark.backends.slicing import Watchdog
from matmark.catalog.descriptors import load_variant
from matmark.catalog.recipe import make_recipe
from matmark.dtypes import split_pair
from matmark.measure.bench import Bench, Trial
from matmark.measure.discovery import discover
from matmark.measure.workspace import Workspace
from matmark.problems.case import Problem
from matmark.problems.generate import generate_inputs
from support import builtin, builtin_variants, device_of, make_case

KERNEL = """\
#include "sum.h"
__kernel void gemm(int m, int n, int k, __global const T *a, __global const T *b, __global T *c) {
    int i = get_global_id(1), j = get_global_id(0);
    if (i < m && j < n) c[i * n + j] = sum(a + i * k, b + j, n, k);
}
"""
HEADER = """\
T sum(__global const T *row, __global const T *column, int n, int k) {
    T total = 0;
    for (int l = 0; l < k; ++l) total += row[l] * column[l * n];
    return total;
}
"""
DESCRIPTOR = """\
{source: mine.cl, entry: gemm, op: gemm, dtypes: [float32], block: [4, 4], grid: [n / 4, m / 4],
 args: [m, n, k, a, b, c]}
"""
SMALL = make_case("gemm", "float32", 9, 7, 5)


def user_variant(folder, old="", new=""):
    for name, text in {"mine.cl": KERNEL, "sum.h": HEADER, "mine.yaml": DESCRIPTOR}.items():
        (folder / name).write_text(text.replace(old, new))
    return load_variant(folder / "mine.yaml")


def open_session():
    return closing(load_backend("opencl").open_session(device_of("opencl"), 1))


def workspace_for(session, variant, case):
    device = device_of("opencl")
    recipe = make_recipe(variant, case.problem, device, variant.default_params(case.problem, device))
    return Workspace(session, recipe, generate_inputs(case))


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("return total", "return totl", "sum.h:4:"),
        ("b + j, n", "b + jj, n", "mine.cl:4:"),
        ("entry: gemm", "entry: gem", "there is no kernel 'gem'. It has: gemm"),
        ("[m, n, k, a", "[m, n, a", "takes 6 arguments, but args lists 5"),
        ("gemm(int m", "gemm(long m", "argument 1 of gemm does not take a scalar of type int32"),
    ],
)
def test_kernel_that_does_not_fit_is_told_why(bench_for, tmp_path, old, new, words):
    outcome = bench_for("opencl").check(Trial(user_variant(tmp_path, old, new), SMALL))
    assert outcome.status == "build_error"
    assert words in outcome.reason


def test_second_session_builds_from_the_cache_and_survives_a_damaged_entry(tmp_path, monkeypatch):
    monkeypatch.setenv("MATMARK_CACHE", str(tmp_path / "cache"))
    variant, inputs = user_variant(tmp_path), generate_inputs(SMALL)

    def multiply():
        with open_session() as session, workspace_for(session, variant, SMALL) as workspace:
            workspace.launch.run()
            output = workspace.download_output().view("float32").reshape(9, 7)
        assert output == pytest.approx(inputs["a"] @ inputs["b"], abs=1e-5)

    multiply()
    import pyopencl as cl

    sources, program = [], cl.Program
    monkeypatch.setattr(cl, "Program", lambda *args: (sources.append(args[1]), program(*args))[1])
    multiply()
    assert sources and not any(isinstance(each, str) for each in sources)
    for entry in (tmp_path / "cache").rglob("*.clbin"):
        entry.write_bytes(b"not a program")
    multiply()
    assert any(isinstance(each, str) for each in sources)


@pytest.mark.parametrize("name", ["warp_tiled", "clblast"])
def test_time_covers_every_kernel_but_not_a_slow_host(monkeypatch, name):
    if name == "clblast" and name not in device_of("opencl").libraries:
        pytest.skip("CLBlast is not installed")
    # Odd sizes, large enough that CLBlast pads its operands and copies the result out in a last kernel.
    case = make_case("gemm", "float32", 1001, 1001, 1001)
    with open_session() as session, workspace_for(session, builtin("opencl", "gemm", name), case) as space:
        launch, enqueue, events = space.launch, space.launch.enqueue, []
        launch.run()

        def enqueue_slowly():
            time.sleep(0.3)
            events[:] = enqueue()
            return events

        monkeypatch.setattr(launch, "enqueue", enqueue_slowly)
        start = time.perf_counter()
        device_s = launch.time()
        wall_s = time.perf_counter() - start
    kernels_s = sum(event.profile.end - event.profile.start for event in events) * 1e-9
    assert kernels_s * (2 if name == "clblast" else 1) <= device_s < wall_s - 0.3


def test_call_that_waits_for_the_queue_does_not_hang_the_timer(monkeypatch):
    with (
        open_session() as session,
        workspace_for(session, builtin("opencl", "gemm", "naive"), SMALL) as space,
    ):
        enqueue = space.launch.enqueue
        monkeypatch.setattr(space.launch, "enqueue", lambda: (enqueue(), session.finish())[0])
        assert 0 < space.launch.time() < 0.5


# Each work-item writes one of the things that it is told about the grid.
REPORTER = """\
__kernel void gemm(int m, int n, int k, __global const T *a, __global const T *b, __global T *c) {
    __global T *own = c + 12 * (get_global_id(0) + 6 * (get_global_id(1) + 15 * get_global_id(2)));
    for (uint axis = 0; axis < 3; ++axis)
        vstore4((float4)(get_group_id(axis), get_num_groups(axis), get_global_size(axis),
                         get_global_offset(axis)), axis, own);
}
"""
IMPATIENT = Watchdog(submission_s=1e-9, least_invocations=42)


@pytest.fixture
def enqueued(monkeypatch):
    """The events of all kernels but the idle one."""
    device_of("opencl")
    import pyopencl as cl

    events, enqueue = [], cl.enqueue_nd_range_kernel

    def record(queue, kernel, *args):
        event = enqueue(queue, kernel, *args)
        events.extend([event] * (kernel.function_name != "idle"))
        return event

    monkeypatch.setattr(cl, "enqueue_nd_range_kernel", record)
    return events


def test_sliced_kernel_still_sees_the_whole_grid(tmp_path, enqueued):
    variant = user_variant(tmp_path, "[4, 4], grid: [n / 4, m / 4]", "[2, 3, 1], grid: [3, 5, 2]")
    (tmp_path / "mine.cl").write_text(REPORTER)
    told = [[[x // 2, 3, 6, 0], [y // 3, 5, 15, 0], [z, 2, 2, 0]] for z, y, x in np.ndindex(2, 15, 6)]
    with open_session() as session:
        session.watchdog = IMPATIENT
        with workspace_for(session, variant, make_case("gemm", "float32", 180, 12, 1)) as space:
            for _ in ("exploring", "planned"):
                space.reset()
                enqueued.clear()
                space.launch.run()
                assert space.download_output().view("float32").reshape(180, 3, 4).tolist() == told
                assert len(enqueued) >= 5  # 30 groups, 7 at a time


@pytest.mark.parametrize(("submission_s", "is_cut"), [(1e-9, True), (60, False)])
def test_only_a_long_launch_stays_in_slices_and_its_time_covers_them_all(enqueued, submission_s, is_cut):
    case = make_case("gemm", "uint32", 130, 90, 70)
    inputs = generate_inputs(case)
    with open_session() as session:
        session.watchdog = replace(IMPATIENT, submission_s=submission_s)
        with workspace_for(session, builtin("opencl", "gemm", "warp_tiled"), case) as space:
            for is_first in (True, False):
                space.reset()
                enqueued.clear()
                device_s = space.launch.time()
                output = space.download_output().view("uint32").reshape(130, 90)
                np.testing.assert_array_equal(output, inputs["a"] @ inputs["b"])
                assert len(enqueued) > 3 if is_first or is_cut else len(enqueued) == 3
                assert device_s * 1.000001e9 >= sum(
                    each.profile.end - each.profile.start for each in enqueued
                )


def test_new_shape_needs_no_new_program_under_a_watchdog():
    device, variant = device_of("opencl"), builtin("opencl", "gemm", "naive")
    from matmark.backends.opencl.compiler import program_text

    recipes = [make_recipe(variant, Problem("gemm", "float32", n, n, n), device, {}) for n in (8, 5000)]
    assert len({program_text(recipe.passes[0], Watchdog()) for recipe in recipes}) == 1


# As after a reset of the GPU: the process that meets it first gets only failed commands from then on.
LOSING_DRIVER = """\
import os
import pyopencl as cl

enqueue, lost = cl.enqueue_nd_range_kernel, []

def fail(queue, kernel, *args):
    if kernel.function_name == "gemm" and os.path.exists(__file__ + ".armed"):
        os.remove(__file__ + ".armed")
        lost.append(True)
    if not lost:
        return enqueue(queue, kernel, *args)
    event = cl.UserEvent(queue.context)
    event.set_status(cl.status_code.OUT_OF_RESOURCES)
    return event

cl.enqueue_nd_range_kernel = fail
"""


def test_lost_device_costs_one_row(monkeypatch, tmp_path):
    device, trial = device_of("opencl"), Trial(builtin("opencl", "gemm", "naive"), SMALL)
    (tmp_path / "sitecustomize.py").write_text(LOSING_DRIVER)
    (tmp_path / "sitecustomize.py.armed").touch()
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    with Bench(device) as bench:
        lost, following = bench.check(trial), bench.check(trial)
    assert (lost.status, following.status) == ("crashed", "ok")
    assert "the device was lost" in lost.reason


def test_driver_that_is_listed_twice_gives_its_devices_once(monkeypatch, tmp_path):
    listings = list(Path(sys.prefix, "etc/OpenCL/vendors").glob("*.icd"))
    if not listings:
        pytest.skip("this environment brings no driver of its own")
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path))
    shutil.copy(listings[0], tmp_path / "first.icd")
    once = discover(["opencl"]).devices
    shutil.copy(listings[0], tmp_path / "second.icd")
    assert once and discover(["opencl"]).devices == once


def test_missing_driver_costs_one_helpful_line(monkeypatch, tmp_path):
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path / "none.icd"))
    monkeypatch.delenv("OCL_ICD_FILENAMES", raising=False)
    assert "Install your GPU's" in discover(["opencl"]).unavailable["opencl"]


def test_newest_clblast_is_the_peer(monkeypatch, tmp_path):
    installed = list(Path(sys.prefix, "lib").glob("libclblast.so.*.*.*"))
    if not installed:
        pytest.skip("this environment has no CLBlast")
    (tmp_path / "libclblast.so.1.10.0").symlink_to(installed[0])
    (tmp_path / "libclblast.so.2.0.0").write_text("it does not load")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    assert discover(["opencl"]).devices[0].libraries["clblast"] == "1.10.0"


@pytest.mark.parametrize(("threads", "shared_bytes"), [(64, 16384), (256, 32768), (1024, 49152)])
def test_defaults_fit_other_gpus(threads, shared_bytes):
    here = device_of("opencl")
    limits = {"max_block": (threads,) * 3, "max_block_threads": threads, "shared_bytes": shared_bytes}
    device = replace(here, kind="integrated", features=frozenset({"float64", "int8", "int64"}), **limits)
    for variant in (each for each in builtin_variants() if each.backend == "opencl" and each.source):
        for a, b in map(split_pair, variant.dtypes):
            problem = Problem(variant.op, a, 4096, 4096, 4096 * (variant.op == "gemm"), dtype_b=b)
            assert make_recipe(variant, problem, device, variant.default_params(problem, device)).passes
