"""What follows a row's samples: its outputs' way to the supervisor, and its time with copies."""

from dataclasses import replace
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
    def __init__(self, copies_s):
        self.copies_s, self.count = copies_s, 0

    def copy_both_ways(self):
        self.count += 1
        return self.copies_s

    def run_with_copies(self, least_launch_s):
        return self.copy_both_ways(), least_launch_s


@pytest.mark.parametrize(("copies_s", "count"), [(0.02, 6), (0.002, 12)])
def test_only_slow_copies_are_shared_and_each_row_adds_its_own_launch(copies_s, count):
    copier, shared = Copier(copies_s), []
    for wall_s in (0.001, 0.005):
        assert end_to_end_samples_s(copier, StoppingRule(), [wall_s] * 6, shared) == [copies_s + wall_s] * 6
    assert copier.count == count


def test_shared_copies_give_no_interval_to_a_launch_that_was_timed_once():
    assert end_to_end_samples_s(Copier(0), StoppingRule(), [3.0], [0.5] * 6) == [3.5]


def test_slow_launch_is_not_repeated_for_its_copies():
    copier = Copier(0.5)
    copier.run_with_copies = lambda _: pytest.fail("it was launched")
    assert end_to_end_samples_s(copier, StoppingRule(), [3.0] * 6, None) == [3.5]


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
        ({"side": 40, "sittings": 2}, True),
        ({"side": 40, "managed": True}, True),
    ],
)
def test_copies_are_shared_by_size_but_not_with_sittings_or_managed_memory(
    launch, monkeypatch, second, copies
):
    monkeypatch.setattr("matmark.measure.end_to_end._SLOW_COPIES_S", 1e-9)
    launch(40)
    uploads, upload = [], Workspace.upload
    monkeypatch.setattr(Workspace, "upload", lambda space: uploads.append(upload(space)))
    launch(**second)
    assert (len(uploads) > 1) == copies
