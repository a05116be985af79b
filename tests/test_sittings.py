"""Samples taken in sittings: the interval on numbers whose truth is known, and the pipeline's turns."""

from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from matmark.measure.bench import Settings
from matmark.measure.conditions import STALLED
from matmark.measure.loop import Timing
from matmark.measure.outcome import Outcome
from matmark.measure.sittings import Schedule, sittings_on
from matmark.measure.statistics import estimate
from matmark.pipeline.measuring import Benches
from runs import Project, experiment, write_c_kernel
from support import device_of

SIX = Schedule(sample_s=1, sittings=6)


def sitting(rounds, warnings=(), error=0.0):
    timing = Timing(rounds, 0.0, "time_limit", 1.0, 1.0, 1.0, None, list(warnings))
    return Outcome("ok", error=error, timing=timing)


def concluded(sittings):
    outcomes = []
    while not (outcome := SIX.conclude(outcomes)):
        outcomes.append(next(sittings))
    return outcome


def covers(outcome, truth_s):
    found = estimate(outcome.timing.rounds)
    return found.low_s <= truth_s <= found.high_s


@pytest.mark.parametrize("spread", [0.005, 0.01, 0.2])
def test_interval_covers_a_state_that_outlasts_a_sitting_which_one_sitting_does_not(spread):
    chance = np.random.default_rng(4)

    def sittings():
        while True:
            state = np.exp(spread * chance.standard_normal())
            yield sitting((1e-4 * state * (1 + 0.002 * chance.standard_normal((5, 8)))).tolist())

    assert np.mean([covers(concluded(sittings()), 1e-4) for _ in range(600)]) >= 0.92
    assert np.mean([covers(next(sittings()), 1e-4) for _ in range(600)]) < 0.75


def test_sittings_end_early_where_they_agree_and_where_the_time_is_spent():
    steady = concluded(iter([sitting([[1e-3] * 9])] * 6)).timing
    assert (len(steady.rounds), steady.stopped_by) == (4, "interval")
    slow = concluded(iter([sitting([[0.4]])] * 6)).timing
    assert (len(slow.rounds), slow.stopped_by) == (2, "time_limit")


@pytest.mark.parametrize("stalled", [0, 1])
def test_one_stall_that_outlasts_sample_s_neither_ends_a_short_row_nor_moves_its_median(stalled):
    outcomes = [sitting([[1.5] if at == stalled else [1e-3] * 9]) for at in range(6)]
    outcomes[0] = replace(outcomes[0], timing=replace(outcomes[0].timing, first_launch_s=2e-3))
    rounds = concluded(iter(outcomes)).timing.rounds
    assert (len(rounds), estimate(rounds).median_s) == (6, 1e-3)


def test_sitting_whose_threads_waited_does_not_show_that_the_launch_is_slow():
    stalled = sitting([[1.5]], [f"{STALLED} 50% of the time"])
    timing = concluded(iter([stalled, *[sitting([[1e-3] * 9])] * 5])).timing
    assert (estimate(timing.rounds).median_s, timing.warnings) == (1e-3, [])
    assert len(concluded(iter([stalled, *[sitting([[1.5]])] * 5])).timing.rounds) == 2


def test_fast_sittings_do_not_outvote_the_rest_by_their_many_samples():
    times_s = [1e-3, 3e-3, 3e-3, 1e-3, 3e-3, 3e-3]
    outcome = concluded(sitting([[each] * int(0.1 / each)]) for each in times_s)
    assert estimate(outcome.timing.rounds).median_s == 3e-3


def test_one_disturbed_sitting_widens_the_slow_side_alone():
    found = estimate([[each] * 9 for each in (1.2, 1.2, 1.8, 1.2, 1.2, 1.2)])
    assert found.low_s > 1.19
    assert found.high_s > 1.4


def test_failure_in_a_later_sitting_leaves_no_time():
    outcome = concluded(iter([sitting([[1e-3]]), Outcome("wrong", "at last")]))
    assert (outcome.status, outcome.reason, outcome.timing) == ("wrong", "at last", None)


def test_row_has_the_largest_error_and_the_warnings_of_most_sittings():
    busy = [sitting([[1e-3] * 9], [f"others kept {cores} cores busy"]) for cores in (0.5, 1.5)]
    outcome = concluded(iter([*busy, sitting([[1e-3] * 9], ["once"], error=3.0), sitting([[1e-3] * 9])]))
    assert (outcome.error, outcome.timing.warnings) == (3.0, ["others kept 1.5 cores busy"])


def test_gpus_and_slow_launches_get_one_sitting_unless_asked():
    processor = device_of("cpu")
    gpu = replace(processor, kind="discrete")
    assert [sittings_on(processor, None), sittings_on(gpu, None), sittings_on(gpu, 3)] == [6, 1, 3]
    assert [SIX.for_launch(launch_s).sittings for launch_s in (0.1, 0.2)] == [6, 1]


def signing(name):
    """Writes a line for each process that runs it at the timed shape."""
    line = f'FILE* log = fopen("turns", "a"); fprintf(log, "{name} %d\\n", getpid()); fclose(log);'
    return f"static int has_signed; if (m == 48 && !has_signed++) {{ {line} }}"


@pytest.mark.slow
def test_rows_take_turns_in_fresh_processes_and_a_stopped_job_keeps_its_sittings(tmp_path):
    # In its second turn, b kills the job once.
    stop = 'if (m == 48 && has_signed == 1 && system("test $(wc -l < turns) = 4") == 0) kill(getppid(), 9), pause();'
    write_c_kernel(tmp_path / "kernels", "a", before=signing("a"))
    write_c_kernel(tmp_path / "kernels", "b", before=f"int kill(int, int); {signing('b')} {stop}")
    entry = experiment("x", ["a", "b"], sittings=3, sample_s=0.3)
    project = Project(tmp_path, kernel_dirs=["kernels"], experiments=[entry])

    project.measure(code=1)
    project.measure()
    names, processes = zip(
        *(line.split() for line in (tmp_path / "turns").read_text().splitlines()), strict=True
    )
    assert "".join(names) == "abab" + "abb"
    assert len(set(processes)) == 7
    assert [(row["status"], row["rounds"]) for row in project.rows()] == [("ok", "3")] * 2
    assert not list((project.results / "state" / "sittings").iterdir())


def waiting_row(role, descriptor="tiled.yaml", case=64):
    row = SimpleNamespace(sample_s=1.0, threads=1, role=role, descriptor=descriptor)
    return SimpleNamespace(row=row, trial=SimpleNamespace(case=case))


def test_kernel_and_peer_on_a_gpu_are_measured_case_by_case():
    rows = [waiting_row(role, role, case) for role in ("own", "user", "peer") for case in (64, 128)]
    with closing(Benches(replace(device_of("cpu"), backend="cuda", kind="discrete"), Settings())) as benches:
        served = [(each.row.role, each.trial.case) for _, each in benches.serve(rows)]
    assert served == [("own", 64), ("peer", 64), ("own", 128), ("peer", 128), ("user", 64), ("user", 128)]


@pytest.mark.parametrize(
    ("backend", "kind", "role", "is_kept"),
    [
        ("opencl", "cpu", "own", True),
        ("opencl", "cpu", "user", False),
        ("opencl", "discrete", "own", False),
        ("vulkan", "cpu", "own", True),
        ("cpu", "cpu", "own", False),
    ],
)
def test_worker_outlasts_a_turn_only_for_built_in_kernels_on_a_software_driver(backend, kind, role, is_kept):
    rows = [waiting_row(role)]
    with closing(Benches(replace(device_of("cpu"), backend=backend, kind=kind), Settings())) as benches:
        [(first, _)], [(second, _)] = (list(benches.serve(rows)) for _ in range(2))
    assert (first is second) == is_kept
