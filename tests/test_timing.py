"""The timing loop and its stopping rules, on scripted devices."""

import itertools
import time

import pytest

from matmark.backends import load_backend
from matmark.backends.shares import wait_until_process_rests
from matmark.catalog.recipe import Recipe
from matmark.measure.conditions import Monitor
from matmark.measure.device_clock import Clock
from matmark.measure.loop import choose_faster_way, time_variant
from matmark.measure.sampler import Sampler
from matmark.measure.stopping import StoppingRule, is_steady
from matmark.measure.workspace import Workspace
from matmark.problems.generate import generate_inputs
from support import device_of, make_case, nvidia_monitor


def test_warm_up_is_not_steady_while_the_clock_rises():
    assert not is_steady([1.0, 1.0])
    assert not is_steady([3.0, 2.0, 1.1, 1.0])
    assert is_steady([3.0, 1.01, 1.0, 1.005])


class ScriptedSampler:
    """A device whose times follow a script. It is its own workspace."""

    resolution_s, clock_fault, cost_s, wall_s = 1e-9, "", 1e-3, 1e-3
    is_kept_busy, adds_untimed = False, True

    def __init__(self, times_s):
        self.times_s, self.workspace, self.relocations = times_s, self, 0

    def sample(self):
        time.sleep(self.cost_s)
        return next(self.times_s)

    run = sample

    def keep_busy(self, launch_s, spare_s):
        pass

    def add_untimed(self, adds):
        self.adds_untimed = adds

    def drain(self):
        return []

    def relocate(self):
        self.relocations += 1


def run_loop(times_s, limit_s, monitor=Monitor):
    sampler = ScriptedSampler(times_s)
    timing = time_variant(
        sampler, StoppingRule(limit_s), monitor(device_of("cpu"), 1), lambda: None, False, False
    )
    return timing, sampler


def test_loop_warms_up_until_steady_and_stops_at_a_narrow_interval():
    rising_clock = (max(1e-3, 5e-3 * 0.985**launch) for launch in itertools.count())
    timing, sampler = run_loop(rising_clock, 20)
    assert {sample for each in timing.rounds for sample in each} == {1e-3}
    assert (timing.stopped_by, len(timing.rounds), sampler.relocations) == ("interval", 5, 4)


def test_throttled_gpu_gets_its_whole_warm_up_and_no_pause_to_recover_in():
    class Throttled(Monitor):
        def has_throttled(self):
            return True

    # Steady for longer than the least warm-up, and only then at its sustained clock.
    timing, sampler = run_loop(itertools.chain([1e-3] * 400, itertools.repeat(1.1e-3)), 3, monitor=Throttled)
    assert {sample for each in timing.rounds for sample in each} == {1.1e-3}
    assert (timing.stopped_by, sampler.relocations) == ("interval", 0)
    assert min(map(len, timing.rounds)) > StoppingRule().longest_round


def test_throttling_that_is_over_by_the_end_of_the_warm_up_keeps_no_buffer_in_place():
    timing, sampler = run_loop(itertools.repeat(1e-3), 1.6, monitor=nvidia_monitor(0x4))
    assert sampler.relocations == len(timing.rounds) - 1 == 4


@pytest.mark.parametrize(
    ("monitor", "length"),
    [(nvidia_monitor(0), 12), (nvidia_monitor(0x4), 40), (Monitor, 40)],
    ids=["never throttled", "throttled in the warm-up", "cannot tell"],
)
def test_rounds_are_short_only_on_a_gpu_that_is_known_not_to_throttle(monitor, length):
    timing, _ = run_loop(itertools.repeat(1e-3), 1.6, monitor=monitor)
    assert list(map(len, timing.rounds)) == [length] * 5


@pytest.mark.parametrize(
    ("monitor", "adds"), [(nvidia_monitor(0), False), (nvidia_monitor(0x4), True), (Monitor, True)]
)
def test_untimed_launches_end_only_on_a_gpu_that_is_known_not_to_throttle(monitor, adds):
    assert run_loop(itertools.repeat(1e-3), 1.6, monitor=monitor)[1].adds_untimed == adds


def test_warm_up_too_short_for_a_power_cap_to_show_ends_no_untimed_launches():
    assert run_loop(itertools.repeat(1e-3), 0.1, monitor=nvidia_monitor(0))[1].adds_untimed


def test_untimed_launches_come_back_if_the_gpu_throttles_after_its_warm_up():
    def late(device, threads):
        monitor = nvidia_monitor(0)(device, threads)
        monitor.forget_throttling = lambda: setattr(monitor, "has_throttled", lambda: True)
        return monitor

    assert run_loop(itertools.repeat(1e-3), 0.8, monitor=late)[1].adds_untimed


def test_slow_launches_end_their_warm_up_early_only_on_a_gpu_that_is_known_not_to_throttle(monkeypatch):
    def warm_up_launches(monitor):
        launches = itertools.count()
        timing, _ = run_loop((5e-3 for _ in launches), 20, monitor=monitor)
        return next(launches) - sum(map(len, timing.rounds))

    monkeypatch.setattr(ScriptedSampler, "cost_s", 5e-3)
    assert warm_up_launches(nvidia_monitor(0)) < 100 < 300 < warm_up_launches(Monitor)


def test_device_that_never_settles_gets_a_figure_with_a_warning_in_bounded_time():
    start = time.monotonic()
    timing, _ = run_loop((1e-3 * 1.01**launch for launch in itertools.count()), 0.6)
    assert time.monotonic() - start < 5
    assert timing.stopped_by == "time_limit"
    assert "the time drifted during sampling" in timing.warnings


def test_short_round_of_slow_launches_has_two_samples():
    assert StoppingRule(longest_round_s=0.012).round_length(0.02) == 2


def test_least_samples_are_taken_past_the_limit():
    sampler, rule = ScriptedSampler(itertools.repeat(1e-3)), StoppingRule(1e-4, least_samples=3)
    timing = time_variant(sampler, rule, Monitor(device_of("cpu"), 1), lambda: None, False, False)
    assert sum(map(len, timing.rounds)) == 3


def test_short_launch_gets_an_interval_however_long_its_audit_takes():
    sampler = ScriptedSampler(itertools.repeat(1e-3))
    sampler.cost_s = 0.02
    timing = time_variant(
        sampler, StoppingRule(0.03), Monitor(device_of("cpu"), 1), lambda: None, False, False
    )
    assert sum(map(len, timing.rounds)) == 6


class QueueingDevice:
    """A session, a workspace, an audit and a launch in one. A launch takes 0.5 ms, and its time holds its number."""

    times_behind_queued_work, reset_bytes, moved_bytes = True, 1000, 0

    def __init__(self, can_time_later):
        self.launch, self.can_time_later = self, can_time_later
        self.output, self.audited, self.is_reset = 0, [], False
        self.pending, self.found_idle, self.moved_after = 0, [], []

    def time_later(self):
        assert self.is_reset
        self.output, self.is_reset = self.output + 1, False
        if not self.pending:
            self.found_idle.append(self.output)
        self.pending += 1
        number = self.output

        def wait():
            time.sleep(5e-4)
            self.pending -= 1
            return 1e-3 + number * 1e-12

        return wait

    def time(self):
        return self.time_later()()

    run = time

    def before_launch(self):
        self.is_reset = True

    def finish(self):
        assert not self.pending

    def collect(self):
        pass

    def after_launch(self):
        assert not self.is_reset
        self.audited.append(self.output)

    def relocate(self):
        assert not self.pending
        self.moved_after.append(self.output)


def run_queueing_loop(can_time_later, is_throttled):
    """The device, the launches' numbers by round, and the numbers of those whose output is checked."""
    device, checked, monitor = QueueingDevice(can_time_later), [], Monitor(device_of("cpu"), 1)
    monitor.has_throttled = lambda: is_throttled
    sampler = Sampler(device, device, device, Clock(1e-12), None, lambda: None)
    timing = time_variant(
        sampler, StoppingRule(0.4), monitor, lambda: checked.extend(device.audited), False, False
    )
    return device, [[round((each - 1e-3) * 1e12) for each in samples] for samples in timing.rounds], checked


@pytest.mark.parametrize("can_time_later", [True, False])
def test_throttled_gpu_never_waits_for_the_host_if_its_back_end_can_queue(can_time_later):
    device, rounds, _ = run_queueing_loop(can_time_later, is_throttled=True)
    numbers = list(itertools.chain(*rounds))
    assert numbers == list(range(numbers[0], numbers[-1] + 1))
    assert [each for each in numbers if each in device.found_idle] == (
        numbers[:1] if can_time_later else numbers
    )


@pytest.mark.parametrize("is_throttled", [True, False])
def test_queued_samples_are_all_counted_and_every_launch_is_audited(is_throttled):
    device, rounds, checked = run_queueing_loop(True, is_throttled)
    assert checked == list(range(1, device.output + 1))
    assert set(itertools.chain(*rounds)) <= set(checked)
    assert bool(device.moved_after) != is_throttled
    assert set(device.moved_after) <= {each[-1] for each in rounds}


@pytest.mark.parametrize("can_time_later", [True, False])
def test_untimed_launches_make_up_for_the_audits_pause_and_never_see_a_samples_inputs(can_time_later):
    device, events = QueueingDevice(can_time_later), []
    device.moved_bytes, device.finish = 2000, lambda: None
    device.start = device.run = lambda: events.append("old" if not device.is_reset else "fresh")
    sampler = Sampler(device, device, device, Clock(1e-12), None, lambda: None)
    sampler.sample()
    sampler.cost_s = 2e-3
    sampler.keep_busy(1e-3, spare_s=1)
    samples = [sampler.sample() for _ in range(5)] + sampler.drain()
    assert events == ["old"] * 3 * len(samples)
    for adds in (False, True):
        events.clear()
        sampler.add_untimed(adds)
        samples = [sampler.sample(), *sampler.drain()]
        assert events == ["old"] * 3 * len(samples) * adds


def test_wait_ends_with_the_first_sleep_in_which_no_other_thread_ran(monkeypatch):
    used_s, of_each_sleep_s = [0.0], [0.15, 0.01, 0.0001, 0.15]
    monkeypatch.setattr(time, "sleep", lambda _: used_s.append(of_each_sleep_s.pop(0)))
    monkeypatch.setattr(time, "process_time", lambda: sum(used_s))
    wait_until_process_rests(limit_s=60)
    assert of_each_sleep_s == [0.15]


def test_copy_on_the_cpu_leaves_the_threads_of_the_blas_alone(monkeypatch):
    monkeypatch.setattr("threadpoolctl.threadpool_limits", lambda *_: pytest.fail("they were woken"))
    case, session = make_case("copy", "int32", 4, 4), load_backend("cpu").open_session(device_of("cpu"), 2)
    inputs = generate_inputs(case)
    with Workspace(session, Recipe(case.problem, (), library="copy"), inputs) as workspace:
        workspace.launch.run()
        assert workspace.download_output().tobytes() == inputs["a"].tobytes()


def test_faster_way_of_a_limit_is_not_misled_by_a_cold_launch_and_spends_little_on_a_slow_one():
    class TwoWays:
        uses_library, launches = False, 0
        unbind = list

        def sample(self):
            self.launches += 1
            time.sleep(0.03)
            return 9.0 if self.launches == 1 else 2.0 if self.uses_library else 1.0

    sampler = TwoWays()
    sampler.workspace = sampler
    choose_faster_way(sampler, StoppingRule(0.1))
    assert (sampler.uses_library, sampler.launches) == (False, 4)
