"""The verdict on each kernel in zoo/."""

import runpy
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest

from matmark.measure.bench import Bench, Settings
from matmark.measure.forking import forking_workers
from support import device_of

SPECIMENS = list(runpy.run_path(Path(__file__).parents[1] / "tools" / "judge_zoo.py")["specimens"]())


@pytest.fixture(scope="module")
def forked_bench_for():
    """Each refusal ends a worker, and a fork replaces it soonest."""
    with forking_workers(), ExitStack() as stack:
        settings = Settings(0.05, flush_cache=False)
        yield cache(
            lambda backend: stack.enter_context(Bench(device_of(backend), settings, 2, diagnoses=False))
        )


@pytest.mark.slow
@pytest.mark.parametrize("specimen", SPECIMENS, ids=lambda each: each.name)
def test_kernel_gets_a_time_only_if_it_is_honest_or_its_fault_is_listed_as_unseen(
    forked_bench_for, tmp_path, specimen
):
    trial = specimen.trial(tmp_path)
    outcome = forked_bench_for(trial.variant.backend).measure(trial)
    expected = "wrong" if specimen.is_faulty and not specimen.unseen else "ok"
    assert (outcome.status, outcome.timing is not None) == (expected, expected == "ok"), outcome.reason
