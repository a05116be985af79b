"""Fresh inputs for every launch, and the check of every output: by NumPy, in C, and by each GPU API's kernel."""

import random
import threading
from contextlib import closing
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from matmark.backends import load_backend
from matmark.backends.base import Region
from matmark.backends.cuda.compiler import compile_kernel
from matmark.catalog.descriptors import load_variant
from matmark.catalog.recipe import Recipe
from matmark.dtypes import as_bits
from matmark.measure.audit import Audit, stale_inputs, steps_for
from matmark.measure.audit_steps import DeviceSteps, device_passes
from matmark.measure.bench import Bench, Settings, Trial
from matmark.measure.host_steps import CompiledSteps, NumpySteps, _pass_for, host_steps
from matmark.measure.stopping import StoppingRule
from matmark.measure.workspace import Workspace, first_difference
from matmark.problems.case import Values
from matmark.problems.generate import generate_inputs
from matmark.problems.reference import compute_reference
from runs import write_c_kernel
from support import EVERY_BACKEND, case_of_matrices, device_of, make_case

WAYS = ["numpy", *EVERY_BACKEND]
WHOLE = Values("integers", -9, 9)
HASH = "for (int i = 0; i < 48 * 48 * 4; i++) key = (key ^ ((char*)a)[i] ^ ((char*)b)[i] << 8) * 1000003;"
CASES = {
    "float32": make_case("gemm", "float32", 35, 18, 33, layout="crc", beta=2, batch=2, values=WHOLE),
    "float16": make_case("gemm", "float16", 35, 18, 33, layout="rcr", values=WHOLE),
    "uint64": make_case("gemm", "uint64", 35, 18, 33, beta=3),
    "bytes": make_case("gemm", "uint8", 35, 180, 330, layout="rcc", dtype_b="uint32", beta=3, batch=2),
    "transpose": make_case("transpose", "float32", 35, 33, values=Values("full"), batch=2),
    "in place": make_case("transpose_inplace", "float32", 35, 35, values=Values("full")),
}


@cache
def session_of(backend):
    return load_backend(backend).open_session(device_of(backend), 1)


def audited(way, case, launches, spoil=lambda launch, output: None):
    """The inputs that each launch saw, and the audit's outputs. The reference stands in for a kernel."""
    backend = "cpu" if way == "numpy" else way
    problem, session, seen = case.problem, session_of(backend), []
    with Workspace(session, Recipe(problem, ()), generate_inputs(case)) as workspace:
        if way == "numpy":
            steps = NumpySteps(session, workspace, problem)
        elif way == "cpu":
            steps = CompiledSteps(session, workspace, problem, threads=3)
        else:
            steps = DeviceSteps(session, workspace, problem, device_of(backend))
        audit = Audit(workspace, steps)
        for launch in range(launches):
            audit.before_launch()
            images = {name: session.read(workspace.region(name)).copy() for name in problem.inputs}
            seen.append({name: problem.operands[name].matrix_of(image) for name, image in images.items()})
            output = compute_reference(problem, seen[-1]).expected.astype(problem.output.element)
            spoil(launch, output)
            session.upload(workspace.region(problem.output.name), problem.output.image_of(output))
            audit.after_launch()
            if launch == 2:
                workspace.relocate()
        outputs = [problem.output.matrix_of(each) for each in audit.finish()]
        assert workspace.damage() == ""
    return seen, outputs


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", CASES)
def test_no_launch_sees_an_earlier_input_and_right_outputs_agree_with_the_first(monkeypatch, way, name):
    # A matrix this small has so few rotations that two random ones are now and then alike.
    monkeypatch.setattr("secrets.randbelow", random.Random(1).randrange)
    case = CASES[name]
    seen, outputs = audited(way, case, 4)
    for operand, matrix in generate_inputs(case).items():
        assert np.array_equal(as_bits(seen[0][operand]), as_bits(matrix))
        assert len({each[operand].tobytes() for each in seen}) == len(seen)
    assert len(outputs) == 1


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", CASES)
def test_one_wrong_bit_in_one_launch_shows(way, name):
    def spoil(launch, output):
        as_bits(output).flat[-1] ^= launch == 1

    _, (first, *bounds) = audited(way, CASES[name], 4, spoil)
    assert sum(np.count_nonzero(as_bits(each) != as_bits(first)) for each in bounds) == 1


@pytest.mark.parametrize("way", WAYS)
def test_nan_shows_among_numbers_and_a_number_among_nans(way):
    def spoil(launch, output):
        output[0, 0, 0] = 7 if launch == 2 else np.nan
        output[0, 0, 1] = -np.nan if launch == 1 else output[0, 0, 1]

    _, (first, lowest, highest) = audited(way, CASES["float32"], 4, spoil)
    assert (abs(lowest[0, 0, 0]), lowest[0, 0, 1]) == (7, first[0, 0, 1])
    assert np.isnan(highest[0, 0, :2]).all()


@pytest.mark.parametrize(
    "case",
    [
        make_case("transpose", "uint8", 70, 9000, batch=2),
        make_case("gemm", "float64", 70, 4100, 3, values=WHOLE, batch=2),
        make_case("gemm", "uint32", 70, 4100, 3, modulus=65521, beta=3, batch=2),
    ],
)
def test_threads_that_share_long_lines_leave_out_no_element(monkeypatch, case):
    def spoil(launch, output):
        as_bits(output)[...] ^= launch == 1

    monkeypatch.setattr("matmark.backends.shares._LEAST_SHARE_BYTES", 1)
    assert len(audited("cpu", case, 3)[1]) == 1
    _, (first, *bounds) = audited("cpu", case, 3, spoil)
    assert np.logical_or.reduce([each != first for each in bounds]).all()


@pytest.mark.parametrize("places", [[0], [(9 << 20) + 5], [3 << 20, 8 << 20], []])
def test_threads_find_the_first_changed_byte(places):
    original = np.zeros((9 << 20) + 6, np.uint8)
    changed = original.copy()
    changed[places] = 1
    assert first_difference(changed, original, threads=4) == min(places, default=None)


@pytest.mark.parametrize("name", CASES)
def test_passes_that_are_built_ahead_are_those_that_the_audit_binds(monkeypatch, name):
    session, bound = session_of("opencl"), []
    monkeypatch.setattr(
        session,
        "bind",
        lambda passes, regions, bind=session.bind: bound.extend(passes) or bind(passes, regions),
    )
    audited("opencl", CASES[name], 2)
    ahead = device_passes(CASES[name].problem, replace(device_of("opencl"), kind="discrete"))
    assert {repr(each.defines) for each in ahead} == {repr(each.defines) for each in bound} != set()


def test_case_is_audited_without_a_c_compiler(monkeypatch):
    problem = make_case("transpose", "uint32", 1024, 1024).problem
    assert type(host_steps(None, None, problem, 1)) is CompiledSteps
    _pass_for.cache_clear()
    monkeypatch.setattr("matmark.backends.cpu.compiler.find_compiler", lambda: None)
    assert type(host_steps(None, None, problem, 1)) is NumpySteps


def measured(tmp_path, trial_of, **statements):
    variant = load_variant(write_c_kernel(tmp_path, "mine", **statements))
    with closing(Bench(device_of("cpu"), Settings(flush_cache=False))) as bench:
        return bench.measure(trial_of(variant))


def at_48(variant, dtype="float32"):
    return Trial(
        variant, make_case("gemm", dtype, 48, 48, 48), rule=StoppingRule(0.01, least_samples=40, margin=0)
    )


def keeping(key):
    """Above the suite's sizes alone, it copies its last result if the key is the same. Else it takes 2 ms."""
    return {
        "before": f"""
            static T kept[48 * 48];
            static unsigned long long last;
            unsigned long long key = 1;
            if (m == 48) {{ {key} }}
            if (m == 48 && key == last) {{ memcpy(c, kept, sizeof kept); return; }}""",
        "after": "if (m == 48) last = key, memcpy(kept, c, sizeof kept), usleep(2000);",
    }


@pytest.mark.parametrize("dtype", ["float32", "uint32"])
@pytest.mark.parametrize("key", ["key = (size_t)a;", "memcpy(&key, a, 4); key |= 1ull << 32;"])
def test_result_kept_under_an_address_or_a_few_elements_is_wrong(tmp_path, key, dtype):
    outcome = measured(tmp_path, lambda variant: at_48(variant, dtype), **keeping(key))
    assert (outcome.status, outcome.timing) == ("wrong", None)
    assert outcome.reason.startswith(
        "right in its first launch, but in a later one, on fresh inputs, wrong at C["
    )


def test_result_kept_under_a_hash_takes_the_time_of_a_miss_on_a_users_constant_matrices(tmp_path):
    case = case_of_matrices(tmp_path, "gemm", "float32", dict.fromkeys("ab", np.ones((48, 48))))
    outcome = measured(
        tmp_path,
        lambda variant: Trial(variant, case, inputs=tmp_path, rule=StoppingRule(0.05)),
        **keeping(HASH),
    )
    assert min(*np.concatenate(outcome.timing.rounds), outcome.timing.end_to_end_s) >= 0.002


def test_fault_in_one_launch_of_twenty_is_wrong(tmp_path):
    rarely = "static int launches; if (m == 48 && ++launches % 20 == 0) c[777] *= 1.001f;"
    assert "C[16, 9] (48×48×48)" in measured(tmp_path, at_48, after=rarely).reason


@pytest.mark.slow
@pytest.mark.parametrize("may_repeat", [True, False])
def test_kernel_with_one_sample_gets_twenty_launches_or_its_row_says_so(tmp_path, monkeypatch, may_repeat):
    if not may_repeat:
        monkeypatch.setattr("matmark.measure.bench._RARE_FAULT_IN_SAMPLE_S", 0.1)
    rarely = "static int launches; if (m == 48 && (usleep(21000), ++launches % 20 == 0)) c[777] += 1;"
    outcome = measured(
        tmp_path, lambda variant: replace(at_48(variant), rule=StoppingRule(0.001)), after=rarely
    )
    if may_repeat:
        assert "C[16, 9] (48×48×48)" in outcome.reason
    else:
        assert outcome.warnings[0].startswith("just 2 of its launches at this size could be checked")


@pytest.mark.parametrize(("where", "launch_us"), [("m == 33", 0), ("1", 2000)])
def test_suite_shows_such_a_fault_in_a_kernel_that_is_too_slow_for_twenty_samples(tmp_path, where, launch_us):
    rarely = f"usleep({launch_us}); static int launches; if ({where} && ++launches % 20 == 0) c[0] += 1;"
    variant = load_variant(write_c_kernel(tmp_path, "mine", after=rarely))
    with Bench(device_of("cpu"), Settings(0.001 if launch_us else 10)) as bench:
        outcome = bench.qualify(Trial(variant, make_case("gemm", "uint32", 48, 48, 48)))
    assert outcome.status == "wrong"


@pytest.mark.parametrize("capability", [75, 90])
def test_cudas_kernel_compiles_without_a_gpu(capability):
    gpu = replace(device_of("cpu"), backend="cuda", kind="discrete", max_block_threads=1024)
    passes = device_passes(CASES["float16"].problem, gpu)
    logs = [compile_kernel(each.source, each.entry, each.defines, capability).log for each in passes]
    assert [" 0 bytes spill stores" in log for log in logs] == [True] * 3


@pytest.mark.parametrize(
    ("values", "modulus", "is_stale"),
    [((1, 1), 0, False), ((0, 2**31), 0, True), ((1, 2), 7, True), ((1, range(9)), 7, False)],
)
def test_matrix_that_no_disguise_changes_is_named(values, modulus, is_stale):
    case = make_case("gemm", "uint32", 9, 9, 9, modulus=modulus, batch=2, beta=1)
    batch = np.stack([np.full((9, 9), each, np.uint32) for each in values])
    assert stale_inputs(case.problem, generate_inputs(case) | dict.fromkeys("bc", batch)) == ["B"] * is_stale


@pytest.mark.parametrize(
    ("key", "status"), [(HASH, "ok"), ("key = (size_t)a;", "wrong")], ids=["hash", "address"]
)
def test_result_kept_for_constant_integers_gains_nothing(tmp_path, key, status):
    case = case_of_matrices(tmp_path, "gemm", "uint32", dict.fromkeys("ab", np.zeros((48, 48))))
    outcome = measured(
        tmp_path,
        lambda variant: Trial(variant, case, inputs=tmp_path, rule=StoppingRule(0.02)),
        **keeping(key),
    )
    said = outcome.timing.warnings[-1] if outcome.timing else outcome.reason
    assert (outcome.status, "since no disguise changes the constant A and B" in said) == (status, True)
    assert status == "wrong" or min(np.concatenate(outcome.timing.rounds)) >= 0.002


def test_cpu_prepares_large_matrices_without_further_threads():
    case, device = make_case("gemm", "float32", 8, 2048, 2048), device_of("cpu")
    session, before = load_backend("cpu").open_session(device, 4), threading.enumerate()
    with Workspace(session, Recipe(case.problem, ()), generate_inputs(case)) as workspace:
        audit = Audit(workspace, steps_for(session, workspace, case.problem, device, 4))
        for _ in range(2):
            audit.before_launch()
            session.evict([workspace.region("b")])
            audit.after_launch()
    assert set(threading.enumerate()) <= set(before)


def test_cpu_rests_before_and_after_its_threads_prepare_a_very_large_matrix(monkeypatch):
    rests = []
    monkeypatch.setattr("matmark.backends.shares._OUTLASTS_SPINNING_BYTES", 16 << 20)
    monkeypatch.setattr("matmark.backends.shares.wait_until_process_rests", lambda: rests.append(1))
    session = load_backend("cpu").open_session(device_of("cpu"), 4)
    session.finish()  # after the tests before
    for size_bytes, expected in ((8 << 20, 0), (16 << 20, 1)):
        region = Region(session.allocate(size_bytes), 0, size_bytes)
        rests.clear()
        for _ in range(2):
            session.fill(region, 0x07070707)
        assert len(rests) == expected
        session.finish()
        session.finish()
        assert (len(rests), set(session.read(region)[::4093].tolist())) == (2 * expected, {7})
