"""Our use of Vulkan itself: validation, memory, clocks, slices, and what a user's shader is told."""

import itertools
import math
import os
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from matmark.backends import load_backend
from matmark.backends.base import Region
from matmark.backends.slicing import Slice, Watchdog, boxes
from matmark.backends.vulkan import import_binding
from matmark.catalog.descriptors import load_variant
from matmark.catalog.recipe import make_recipe
from matmark.errors import DeviceError, Unavailable
from matmark.measure.bench import Trial
from matmark.measure.discovery import discover
from matmark.measure.workspace import Workspace
from matmark.paths import PACKAGE
from matmark.pipeline import building
from matmark.problems.generate import generate_inputs
from support import builtin, device_of, make_case

try:
    import_binding()
except Unavailable as error:
    pytest.skip(str(error), allow_module_level=True)

import vulkan as vk

from matmark.backends.vulkan import buffers, launch, pipeline

SHADER = """\
// A comment may come first.
#version 450
layout(local_size_x = BLOCK_X, local_size_y = BLOCK_Y) in;
layout(push_constant) uniform P { int m; int n; int k; T_C alpha; };
layout(binding = 0) readonly buffer A { T a[]; };
layout(binding = 1) readonly buffer B { T b[]; };
layout(binding = 2) buffer C { T_C c[]; };
void main() {
    uvec2 stride = gl_NumWorkGroups.xy * gl_WorkGroupSize.xy;
    for (uint i = gl_GlobalInvocationID.y; i < m; i += stride.y)
        for (uint j = gl_GlobalInvocationID.x; j < n; j += stride.x) {
            T_C sum = T_C(0);
            for (uint l = 0; l < k; ++l) sum += T_C(a[i * k + l]) * T_C(b[l * n + j]);
            c[i * n + j] = alpha * sum;
        }
}
"""


def user_variant(folder, text=SHADER):
    (folder / "mine.comp").write_text(text)
    (folder / "mine.yaml").write_text(
        "{source: mine.comp, op: gemm, dtypes: [uint32, float16, float32, float64], block: [4, 4], "
        "grid: [3, 5], args: [m, n, k, alpha, a, b, c]}"
    )
    return load_variant(folder / "mine.yaml")


def open_session():
    return closing(load_backend("vulkan").open_session(device_of("vulkan"), 1))


def multiply_in_slices(session, variant, timed_launches=1):
    """With a watchdog that lets next to nothing through. NumPy's integers give the expected result."""
    case, device = make_case("gemm", "uint32", 70, 90, 20), device_of("vulkan")
    inputs = generate_inputs(case)
    session.watchdog = Watchdog(submission_s=1e-7, least_invocations=100)
    recipe = make_recipe(variant, case.problem, device, variant.default_params(case.problem, device))
    with Workspace(session, recipe, inputs) as workspace:
        for _ in range(1 + timed_launches):
            workspace.reset()
            assert workspace.launch.time() > 0
            output = workspace.download_output().view(np.uint32).reshape(70, 90)
            np.testing.assert_array_equal(output, inputs["a"] @ inputs["b"])


def exercise_everything(with_barriers):
    """Runs in a process of its own, under the validation layers."""
    if not with_barriers:
        from matmark.backends.vulkan import queue

        queue._barrier = lambda *_: None
    device = device_of("vulkan")
    with open_session() as session:
        session.staging.is_coherent = False
        for name in ("warp_tiled", *["cooperative"] * (with_barriers and bool(device.matrix_shapes))):
            multiply_in_slices(session, builtin("vulkan", "gemm", name))
        case, copy = make_case("copy", "float32", 9, 7), builtin("vulkan", "copy", "copy")
        with Workspace(session, make_recipe(copy, case.problem, device, {}), generate_inputs(case)) as space:
            for space.uses_library in (False, True):
                space.launch.run()
                space.relocate()


def validation_messages(with_barriers):
    environment = os.environ | {
        "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
        "VK_KHRONOS_VALIDATION_VALIDATE_SYNC": "true",
        "VK_KHRONOS_VALIDATION_SYNCVAL_SHADER_ACCESSES_HEURISTIC": "true",
        "VK_KHRONOS_VALIDATION_REPORT_FLAGS": "error,warn,perf",
        "PYTHONPATH": os.pathsep.join([str(PACKAGE.parent), str(Path(__file__).parent), *sys.path]),
    }
    program = f"import {Path(__file__).stem} as tests; tests.exercise_everything({with_barriers})"
    answer = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)
    return answer.returncode, answer.stdout + answer.stderr


def test_validation_layers_are_silent_and_would_speak_up():
    device_of("vulkan")
    if "VK_LAYER_KHRONOS_validation" not in [x.layerName for x in vk.vkEnumerateInstanceLayerProperties()]:
        pytest.skip("the validation layers are not installed")
    assert validation_messages(with_barriers=True) == (0, "")
    assert "SYNC-HAZARD" in validation_messages(with_barriers=False)[1]


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_shader_needs_no_more_than_its_version_and_its_args(bench_for, tmp_path, dtype):
    bench = bench_for("vulkan")
    if dtype != "float32" and dtype not in bench.device.features:
        pytest.skip(f"the device lacks {dtype}")
    outcome = bench.check(Trial(user_variant(tmp_path), make_case("gemm", dtype, 33, 29, 17, alpha=-2.5)))
    assert (outcome.status, outcome.reason) == ("ok", "")


@pytest.mark.parametrize(
    ("old", "new", "status", "words"),
    [
        ("#version 450", "", "build_error", "Add: #version 450"),
        ("alpha * sum", "alpha * smu", "build_error", "mine.comp:14: error: 'smu'"),
        ("= BLOCK_X", "= 8", "build_error", "local size is (8, 4, 1), but its block is (4, 4, 1)"),
        ("binding = 2", "binding = 3", "build_error", "nothing fits set 0, binding 3"),
        ("binding = 2", "set = 1, binding = 2", "build_error", "nothing fits set 1, binding 2"),
        (
            "T_C alpha;",
            "T_C alpha; T_C beta;",
            "build_error",
            "take 20 bytes, but the scalars in args give 16",
        ),
        (
            "void main() {",
            "shared vec3 s[99][999]; void main() { s[m][n].x = 1;",
            "unsupported",
            "1,582,416 bytes",
        ),
    ],
)
def test_shader_that_does_not_fit_is_told_why(bench_for, tmp_path, old, new, status, words):
    variant = user_variant(tmp_path, SHADER.replace(old, new))
    outcome = bench_for("vulkan").check(Trial(variant, make_case("gemm", "float32", 4, 4, 4)))
    assert outcome.status == status
    assert words in outcome.reason


def test_sliced_shader_still_sees_the_whole_grid(tmp_path, monkeypatch):
    submissions, submit = [], vk.vkQueueSubmit
    monkeypatch.setattr(vk, "vkQueueSubmit", lambda *args: (submissions.append(args[3]), submit(*args)))
    with open_session() as session:
        multiply_in_slices(session, user_variant(tmp_path))
    # 15 groups go in slices of 7, and only the last submission of a launch has a fence.
    assert submissions.count(None) == 2


@given(st.tuples(*[st.integers(1, 6)] * 3), st.data())
def test_boxes_hold_each_group_of_a_slice_once(grid, data):
    start = data.draw(st.integers(0, math.prod(grid) - 1))
    stop = data.draw(st.integers(start + 1, math.prod(grid)))
    numbers = np.arange(math.prod(grid)).reshape(grid[::-1]).T
    held = [
        numbers[x : x + w, y : y + h, z : z + d] for (x, y, z), (w, h, d) in boxes(grid, range(start, stop))
    ]
    assert sorted(itertools.chain(*(box.flat for box in held))) == list(range(start, stop))


def test_short_launch_stays_whole_and_a_long_one_is_cut_to_the_watchdogs_length():
    watchdog = Watchdog(submission_s=0.25)
    short = watchdog.submissions([10**6, 500], [8, 8], [0.001, 0.2])
    assert short == [[Slice(0, range(10**6)), Slice(1, range(500))]]
    long = watchdog.submissions([1000], [8], [10.0])
    assert [number for (piece,) in long for number in piece.groups] == list(range(1000))
    assert max(len(piece.groups) for (piece,) in long) == 25
    assert (watchdog.next_size(100, 1e-6), watchdog.next_size(100, 0.125)) == (800, 200)


def test_timestamps_survive_the_counters_wrapping():
    assert launch.elapsed_s(2**36 - 10, 30, 36, 52e-9, wall_s=0.001) == pytest.approx(40 * 52e-9)
    assert launch.elapsed_s(0, 10**11 - 2**36, 36, 1e-9, wall_s=100.3) == pytest.approx(100)


def test_memory_type_is_allowed_and_grants_the_best_possible_wish():
    visible, cached = buffers.HOST_VISIBLE, buffers.HOST_VISIBLE | buffers.HOST_CACHED
    types = [buffers.DEVICE_LOCAL, visible | buffers.HOST_COHERENT, cached]
    assert buffers.choose_memory_type(types, 0b111, [cached, visible]) == 2
    assert buffers.choose_memory_type(types, 0b011, [cached, visible]) == 1
    with pytest.raises(DeviceError):
        buffers.choose_memory_type(types, 0b001, [visible])


def test_data_larger_than_the_staging_buffer_comes_back_and_each_piece_is_flushed(monkeypatch):
    calls = []
    for name in ("vkFlushMappedMemoryRanges", "vkInvalidateMappedMemoryRanges"):
        real = getattr(vk, name)
        monkeypatch.setattr(vk, name, lambda *args, name=name, real=real: (calls.append(name), real(*args)))
    sent = np.random.default_rng(0).integers(0, 256, buffers.STAGING_BYTES + 3, np.uint8)
    received = np.zeros_like(sent)
    with open_session() as session:
        session.staging.is_coherent = False
        region = Region(session.allocate(sent.size + 7), 7, sent.size)
        session.upload(region, sent)
        session.download(region, received)
        session.free(region.memory)
    assert np.array_equal(sent, received)
    assert calls == 2 * ["vkFlushMappedMemoryRanges"] + 2 * ["vkInvalidateMappedMemoryRanges"]


def test_lost_device_is_a_device_error(monkeypatch):
    def lose(*_):
        raise vk.VkErrorDeviceLost

    with open_session() as session:
        memory = session.allocate(64)
        monkeypatch.setattr(vk, "vkQueueSubmit", lose)
        with pytest.raises(DeviceError, match="the device was lost"):
            session.fill(Region(memory, 0, 64), 0)
        session.free(memory)


def test_device_lists_its_queue_families_and_says_if_it_is_software():
    device = device_of("vulkan")
    assert any("compute" in text for name, text in device.details.items() if name.startswith("queue family"))
    assert ("software" in device.caveat) == (device.kind == "cpu")


def test_missing_driver_costs_one_helpful_line(monkeypatch, tmp_path):
    monkeypatch.setenv("VK_DRIVER_FILES", str(tmp_path / "none.json"))
    assert "Install your GPU's" in discover(["vulkan"]).unavailable["vulkan"]


def test_missing_compiler_is_named(monkeypatch):
    from matmark.backends.vulkan import compiler

    monkeypatch.setattr(compiler, "find_program", lambda name: None)
    with pytest.raises(Unavailable, match="no glslc"):
        compiler._glslc.__wrapped__()


def test_grid_folded_to_a_narrow_device_leaves_surplus_groups_idle(bench_for):
    bench = bench_for("vulkan")
    narrow = replace(bench.device, max_grid=(7, 65535, 65535))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bench, "device", narrow)
        for op, name in itertools.product(
            ("transpose", "transpose_inplace"), ("naive", "tiled", "vectorized")
        ):
            outcome = bench.check(Trial(builtin("vulkan", op, name), make_case(op, "int32", 330, 330)))
            assert (op, name, outcome.reason) == (op, name, "")
        for name in ("naive", "coalesced", "tiled", "register_tiled", "warp_tiled", "cooperative_split"):
            case = make_case("gemm", "float32", 330, 290, 40, beta=2)
            outcome = bench.check(Trial(builtin("vulkan", "gemm", name), case))
            assert outcome.status == "ok" or "lacks" in outcome.reason, (name, outcome.reason)


def test_pipeline_that_was_built_ahead_is_given_to_the_driver_again(tmp_path, monkeypatch):
    monkeypatch.setenv("MATMARK_CACHE", str(tmp_path))
    device, variant = device_of("vulkan"), builtin("vulkan", "gemm", "naive")
    problem = make_case("gemm", "float32", 8, 8, 8).problem
    [only] = make_recipe(variant, problem, device, variant.default_params(problem, device)).passes
    with monkeypatch.context() as as_on_a_gpu:
        as_on_a_gpu.setattr(type(device), "is_software", False)
        as_on_a_gpu.setattr(building, "_sessions", {})
        building._try_building(device, only)
    [kept] = tmp_path.glob("builds/*.vkcache")
    assert np.frombuffer(kept.read_bytes(), "<u4", 2).tolist() == [32, 1]  # the header's length and version

    given, make_cache = [], pipeline._pipeline_cache
    monkeypatch.setattr(pipeline, "_pipeline_cache", lambda *both: given.append(both[1]) or make_cache(*both))
    with closing(load_backend("vulkan").open_session(device, 1)) as session:
        session.build(only)
    assert given == [kept.read_bytes()]
