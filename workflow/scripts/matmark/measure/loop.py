"""The one timing loop, for every back end. docs/method.md explains it."""

import random
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from matmark.backends.base import Region, Session
from matmark.measure.conditions import Monitor
from matmark.measure.stopping import StoppingRule, is_drifting, is_settled, is_steady
from matmark.measure.workspace import Workspace

_WARM_UP_WINDOW_S = 0.02
_LEAST_WARM_UP_LAUNCHES = 300  # where they keep the device busy: a power cap takes a while to take hold
_SLOW_LAUNCH_S = 1.0  # beside this, what a cold start adds to one of our own kernels is lost in the noise
_LATENCY_MATTERS_BELOW_S = 0.02
_COPIES_MATTER_BELOW_S = 0.2


@dataclass(frozen=True)
class Timing:
    rounds: list[list[float]]
    resolution_s: float
    stopped_by: str  # interval, or time_limit
    first_launch_s: float
    wall_s: float
    end_to_end_s: float
    clock_mhz: int | None
    warnings: list[str]


class Sampler:
    """Takes samples of one workspace. `pulse` is called before each launch, for the watchdog."""

    def __init__(
        self, session: Session, workspace: Workspace, flush: Region | None, pulse: Callable[[], None]
    ) -> None:
        self._session, self._flush, self._pulse = session, flush, pulse
        self.workspace = workspace
        self.resolution_s = session.resolution_s
        self.cost_s = 0.0  # of the last sample, with its preparation
        self.wall_s = 0.0  # of the last launch, by the host's clock; a short sample's has its preparation too

    def sample(self) -> float:
        start = time.perf_counter()
        # A wait would rest the GPU, and so flatter a kernel that runs at its power cap.
        is_short = 0 < self.cost_s < _LATENCY_MATTERS_BELOW_S / 2
        self._prepare(wait=not (is_short and self._session.times_behind_queued_work))
        launch_start = time.perf_counter()
        device_s = self.workspace.launch.time()
        now = time.perf_counter()
        self.cost_s, self.wall_s = now - start, now - launch_start
        return max(device_s, self.resolution_s)

    def run(self) -> float:
        """One plain launch, by the host's clock."""
        self._prepare()
        self.wall_s = self.cost_s = _seconds(self.workspace.launch.run)
        return self.wall_s

    def run_on_other_inputs(self) -> None:
        """Whatever a kernel keeps of these, in memory of its own, spoils its next result."""
        self._prepare()
        self.workspace.upload(shifted=True)
        self.workspace.launch.run()
        self.workspace.upload()

    def run_with_copies(self, output: np.ndarray) -> float:
        self._pulse()
        space = self.workspace
        return (
            _seconds(space.upload)
            + _seconds(space.launch.run)
            + _seconds(lambda: space.download_output(into=output))
        )

    def _prepare(self, wait: bool = True) -> None:
        _ = self.workspace.launch  # builds, if need be, before the watchdog's clock starts
        self.workspace.reset()
        if self._flush is not None:
            self.workspace.flush(self._flush)
        if wait:
            self._session.finish()
        self._pulse()


def choose_faster_way(sampler: Sampler) -> None:
    """For a limit that has both a kernel and a library call."""
    medians_s = {}
    for uses_library in (False, True):
        sampler.workspace.unbind()
        sampler.workspace.uses_library = uses_library
        medians_s[uses_library] = statistics.median(sampler.sample() for _ in range(9))
    sampler.workspace.unbind()
    sampler.workspace.uses_library = medians_s[True] < medians_s[False]


def time_variant(
    sampler: Sampler,
    rule: StoppingRule,
    monitor: Monitor,
    hand_over: Callable[[list[np.ndarray]], None],
    cold_launch_may_count: bool,
    needs_copies: bool,
) -> Timing:
    """`hand_over` gets the outputs of the last sample and of one chosen at random."""
    workspace = sampler.workspace
    cold_s = sampler.sample() if cold_launch_may_count else 0.0
    first_launch_s = sampler.wall_s if cold_launch_may_count else sampler.run()
    if cold_s > max(rule.limit_s, _SLOW_LAUNCH_S):
        rounds, settled, walls_s = [[cold_s]], False, [first_launch_s]
        monitor.observe()
    else:
        _warm_up(sampler, rule, monitor)
        rounds, settled, walls_s = _sample_rounds(sampler, rule, monitor)
    warnings = monitor.warnings()
    outputs = [workspace.download_output(kept) for kept in ((False, True) if len(walls_s) > 1 else (False,))]
    hand_over(outputs)

    median_s = statistics.median(sample for each in rounds for sample in each)
    if median_s < _LATENCY_MATTERS_BELOW_S:
        walls_s = _repeat(sampler.run, 9)
    wall_s = statistics.median(walls_s)
    if median_s < 20 * sampler.resolution_s:
        warnings.append("the launch lasts under 20 ticks of the device's clock")
    if is_drifting(rounds):
        warnings.append("the time drifted during sampling")
    return Timing(
        rounds=rounds,
        resolution_s=sampler.resolution_s,
        stopped_by="interval" if settled else "time_limit",
        first_launch_s=first_launch_s,
        wall_s=wall_s,
        end_to_end_s=_end_to_end_s(sampler, wall_s, outputs[0]) if needs_copies else wall_s,
        clock_mhz=monitor.clock_mhz,
        warnings=warnings,
    )


def _warm_up(sampler: Sampler, rule: StoppingRule, monitor: Monitor) -> None:
    """Until the time is steady, or the rule's time for it is up. A GPU that throttles gets all of that."""
    deadline = time.perf_counter() + (rule.warm_up_s or rule.limit_s / 2)
    medians_s: list[float] = []
    launches = 0
    while time.perf_counter() + sampler.cost_s < deadline:
        if is_steady(medians_s):
            is_light = medians_s[-1] < sampler.cost_s / 3
            if is_light or (launches >= _LEAST_WARM_UP_LAUNCHES and not monitor.has_throttled()):
                return
        window_end = time.perf_counter() + _WARM_UP_WINDOW_S
        window = [sampler.sample()]
        while time.perf_counter() < window_end:
            window.append(sampler.sample())
        medians_s.append(statistics.median(window))
        launches += len(window)


def _sample_rounds(
    sampler: Sampler, rule: StoppingRule, monitor: Monitor
) -> tuple[list[list[float]], bool, list[float]]:
    """The rounds' samples, whether they settled, and each launch's time by the host's clock."""
    deadline = time.perf_counter() + rule.limit_s
    cost_s = sampler.cost_s
    rounds: list[list[float]] = []
    walls_s: list[float] = []
    relocation_s = 0.0
    while True:
        length = rule.round_length(cost_s, monitor.has_throttled())
        rounds.append([])
        for _ in range(length):
            rounds[-1].append(sampler.sample())
            walls_s.append(sampler.wall_s)
            if random.randrange(len(walls_s)) == 0:  # leaves each sample equally likely to be the one kept
                sampler.workspace.keep_output()
            is_late = time.perf_counter() + sampler.cost_s > deadline
            if out_of_time := is_late and len(walls_s) >= rule.least_samples:
                break
        monitor.observe()
        settled = is_settled(rounds, rule, sampler.resolution_s)
        if settled or out_of_time:
            return rounds, settled, walls_s
        # In the pause, a throttled GPU would recover its clock.
        may_move = relocation_s < rule.limit_s / (2 * rule.least_rounds) and not monitor.has_throttled()
        if length > 1 and may_move:
            relocation_s = _seconds(sampler.workspace.relocate)
            sampler.sample()  # fresh pages are slow once


def _end_to_end_s(sampler: Sampler, wall_s: float, output: np.ndarray) -> float:
    if wall_s < _COPIES_MATTER_BELOW_S:
        return statistics.median(_repeat(lambda: sampler.run_with_copies(output), 5))
    # Copies and launch each wait for the other, so their times add up, and a slow launch need not run again.
    workspace = sampler.workspace
    return _seconds(workspace.upload) + wall_s + _seconds(lambda: workspace.download_output(into=output))


def _repeat(measure: Callable[[], float], most: int) -> list[float]:
    deadline = time.perf_counter() + 0.03
    found = [measure()]
    while len(found) < most and time.perf_counter() < deadline:
        found.append(measure())
    return found


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
