"""What follows a row's samples: its outputs' way to the supervisor, and its time with copies."""

from dataclasses import replace
from itertools import chain, repeat
from statistics import median
from types import SimpleNamespace

import numpy as np
import pytest

from matmark.catalog.recipe import make_recipe
from matmark.measure import worker
from matmark.measure.end_to_end import end_to_end_samples_s
from matmark.measure.messages import Launches
from matmark.measure.sampler import Sampler
from matmark.measure.stopping import StoppingRule
from matmark.measure.workspace import Workspace
from matmark.problems.generate import generate_inputs
from support import builtin, device_of, make_case


class Copier:
    def __init__(self, *copies_s):
        self.copies_s, self.count = chain(copies_s, repeat(copies_s[-1])), 0

    def copy_both_ways(self):
        self.count += 1
        return next(self.copies_s)


def with_copies(copier, shared, wall_s, samples_s=(1.0,) * 6, limit_s=1.0):
    return end_to_end_samples_s(copier, StoppingRule(limit_s), wall_s, list(samples_s), shared)


def test_rows_share_six_copies_and_each_adds_its_own_launch():
    copier, shared = Copier(0.02), []
    for wall_s in (0.001, 0.008, 3.0):
        assert with_copies(copier, shared, wall_s) == pytest.approx([0.02 + wall_s] * 6)
    assert copier.count == 6


@pytest.mark.parametrize(("usual_s", "count"), [(0.02, 6), (0.1, 3)])
def test_one_stalled_copy_does_not_set_the_time_of_later_rows(usual_s, count):
    copier, shared = Copier(2.0, usual_s), []
    rows = [with_copies(copier, shared, 0.001, limit_s=1e-9) for _ in range(8)]  # each has time for one copy
    assert [median(each) for each in rows[2:]] == pytest.approx([usual_s + 0.001] * 6)
    assert copier.count == count


@pytest.mark.parametrize("known", [3, 6])
def test_row_adds_its_median_launch_whatever_the_order_of_its_samples(known):
    samples_s = with_copies(Copier(0.1), [0.1] * known, 0.3, [0.9, 0.3, 0.3, 0.3, 0.3, 0.25, 0.3])
    assert median(samples_s) == pytest.approx(0.4)
    assert (max(samples_s) > 0.5) == (known == 6)


def test_shared_copies_give_no_interval_to_a_launch_that_was_timed_once():
    assert with_copies(Copier(0), [0.5] * 6, 3.0, [3.0]) == [3.5]


def test_slow_launch_is_not_repeated_for_its_copies():
    assert with_copies(Copier(0.5), None, 3.0) == [3.5]


@pytest.fixture
def launch(tmp_path):
    """Times a transpose in one worker, in this process. Returns what it handed over, and the case's input."""
    device, variant = device_of("vulkan"), builtin("vulkan", "transpose", "naive")
    with (tmp_path / "outputs").open("wb") as outputs:
        own = worker.Worker(SimpleNamespace(send=lambda _: None), outputs, 1)
        own._open(device)

        def run(side, seed=1, kind="cpu", sittings=1, managed=False):
            case = make_case("transpose", "int32", side, side, seed=seed)
            recipe = make_recipe(variant, case.problem, device, variant.default_params(case.problem, device))
            rule, recipe = StoppingRule(0.02, sittings=sittings), replace(recipe, managed=managed)
            launched = own._run(Launches(replace(device, kind=kind), recipe, case, rule=rule))
            assert (launched.outputs, launched.damage) == (1, "")
            written = np.fromfile(tmp_path / "outputs", np.int32, side * side).reshape(side, side)
            return written, generate_inputs(case)["a"]

        yield run


@pytest.mark.parametrize("kind", ["discrete", "integrated", "cpu"])
def test_first_output_is_written_early_only_beside_a_discrete_gpu(launch, monkeypatch, kind):
    events, add, sample = [], worker._OutputWriter.add, Sampler.sample
    monkeypatch.setattr(worker._OutputWriter, "add", lambda *given: (events.append("write"), add(*given))[1])
    monkeypatch.setattr(Sampler, "sample", lambda sampler: (events.append("sample"), sample(sampler))[1])
    for seed in (1, 2):
        events.clear()
        written, given = launch(40, seed, kind)
        assert np.array_equal(written, given.T)
        assert events.index("write") == (0 if kind == "discrete" else len(events) - 1)


@pytest.mark.parametrize(
    ("second", "copies"),
    [
        ({"side": 40, "seed": 2}, False),
        ({"side": 41}, True),
        ({"side": 39}, True),
        ({"side": 40, "sittings": 2}, True),
        ({"side": 40, "managed": True}, True),
    ],
)
def test_copies_are_shared_if_large_and_of_one_size_but_not_with_sittings_or_managed_memory(
    launch, monkeypatch, second, copies
):
    monkeypatch.setattr("matmark.measure.end_to_end._LARGE_BYTES", 2 * 4 * 40**2)
    monkeypatch.setattr("matmark.measure.end_to_end.LEAST_FOR_AN_INTERVAL", 1)
    launch(40)
    launch(39)
    uploads, upload = [], Workspace.upload
    monkeypatch.setattr(Workspace, "upload", lambda space: uploads.append(upload(space)))
    launch(**second)
    assert (len(uploads) > 1) == copies
