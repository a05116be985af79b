"""The one timing loop, for every back end. docs/method.md explains it."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from matmark.measure.conditions import Monitor
from matmark.measure.end_to_end import end_to_end_samples_s
from matmark.measure.energy import joules_per_launch
from matmark.measure.sampler import LATENCY_MATTERS_BELOW_S, Sampler, repeat, seconds_of
from matmark.measure.stopping import LEAST_FOR_AN_INTERVAL, StoppingRule, is_drifting, is_settled, is_steady

_WARM_UP_WINDOW_S = 0.02
_LEAST_WARM_UP_LAUNCHES = 300  # where they keep the device busy: a power cap takes a while to take hold
_CALM_WARM_UP_S = 0.2  # by then, a GPU that tells of its power cap has told
_CALM_ROUND_S = 0.012  # a GPU that has not throttled has no slow changes for a longer round to cover
_SLOW_LAUNCH_S = 1.0  # beside this, what a cold start adds to one of our own kernels is lost in the noise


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
    end_to_end_samples_s: list[float] = field(default_factory=list)  # none where nothing is copied
    joules: float | None = None  # of one launch


def choose_faster_way(sampler: Sampler, rule: StoppingRule) -> None:
    """For a limit that has both a kernel and a library call."""
    medians_s = {}
    for uses_library in (False, True):
        sampler.workspace.unbind()
        sampler.workspace.uses_library = uses_library
        samples_s = [sampler.sample(), *repeat(sampler.sample, max(2, rule.share_of(8)), rule.limit_s / 4)]
        medians_s[uses_library] = statistics.median_low(samples_s)
    sampler.workspace.unbind()
    sampler.workspace.uses_library = medians_s[True] < medians_s[False]


def time_variant(
    sampler: Sampler,
    rule: StoppingRule,
    monitor: Monitor,
    hand_over: Callable[[], None],
    cold_launch_may_count: bool,
    needs_copies: bool,
    needs_joules: bool = False,
    copies_s: list[float] | None = None,
) -> Timing:
    """`hand_over` ends the audit, once every launch that it covers has been made.

    `copies_s` is for `end_to_end_samples_s`, where rows can share their copies.
    """
    cold_s = sampler.sample() if cold_launch_may_count else 0.0
    first_launch_s = sampler.wall_s if cold_launch_may_count else sampler.run()
    if cold_s > max(rule.limit_s, _SLOW_LAUNCH_S):
        rounds, settled, walls_s = [[cold_s]], False, [first_launch_s]
        monitor.observe()
    else:
        warm_up_s = seconds_of(lambda: _warm_up(sampler, rule, monitor))
        if monitor.is_known_calm():
            rule = replace(rule, longest_round_s=_CALM_ROUND_S)
            if warm_up_s >= _CALM_WARM_UP_S:
                sampler.add_untimed(False)  # it has kept its clock under them, so a pause gains it nothing
        monitor.forget_throttling()
        rounds, settled, walls_s = _sample_rounds(sampler, rule, monitor)
    warnings = monitor.warnings() + [sampler.clock_fault] * bool(sampler.clock_fault)

    samples_s = [sample for each in rounds for sample in each]
    median_s = statistics.median(samples_s)
    if needs_copies and median_s < LATENCY_MATTERS_BELOW_S:  # the host's own samples are by its clock already
        walls_s = repeat(sampler.run, rule.share_of(LEAST_FOR_AN_INTERVAL), min(0.03, rule.limit_s / 2))
    wall_s = statistics.median(walls_s)
    hand_over()
    if median_s < 20 * sampler.resolution_s:
        warnings.append("the launch lasts under 20 ticks of the device's clock")
    if is_drifting(rounds):
        warnings.append("the time drifted during sampling")
    with_copies_s = end_to_end_samples_s(sampler, rule, wall_s, samples_s, copies_s) if needs_copies else []
    joules = None
    if needs_joules and median_s <= rule.limit_s:
        joules = joules_per_launch(monitor.joules, sampler.run_back_to_back, median_s)
    return Timing(
        rounds=rounds,
        resolution_s=sampler.resolution_s,
        stopped_by="interval" if settled else "time_limit",
        first_launch_s=first_launch_s,
        wall_s=wall_s,
        end_to_end_s=statistics.median(with_copies_s or [wall_s]),
        clock_mhz=monitor.clock_mhz,
        warnings=warnings,
        end_to_end_samples_s=with_copies_s,
        joules=joules,
    )


def _warm_up(sampler: Sampler, rule: StoppingRule, monitor: Monitor) -> None:
    """Until the time is steady, or the rule's time for it is up. A GPU that throttles gets all of that."""
    start = time.perf_counter()
    deadline = start + (rule.warm_up_s or rule.limit_s / 2)
    medians_s: list[float] = []
    launches, is_light = 0, False
    while time.perf_counter() + sampler.cost_s < deadline:
        is_calm = time.perf_counter() - start >= _CALM_WARM_UP_S and monitor.is_known_calm()
        is_done = is_light or is_calm or (launches >= _LEAST_WARM_UP_LAUNCHES and not monitor.has_throttled())
        if is_done and is_steady(medians_s):
            break
        window_end = min(time.perf_counter() + _WARM_UP_WINDOW_S, deadline)
        window = [sampler.sample()]
        while time.perf_counter() < window_end:
            window.append(sampler.sample())
        medians_s.append(statistics.median(window))
        launches += len(window)
        is_light = not sampler.is_kept_busy and medians_s[-1] < sampler.cost_s / 5
        if not is_light:
            sampler.keep_busy(medians_s[-1], rule.limit_s / 20)
    sampler.drain()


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
            is_late = time.perf_counter() + sampler.cost_s > deadline
            if out_of_time := is_late and rule.may_stop_late(len(walls_s), rounds[-1][-1]):
                break
        monitor.observe()
        if monitor.has_throttled():
            sampler.add_untimed(True)
        # In the pause, a throttled GPU would recover its clock.
        may_move = relocation_s < rule.limit_s / (2 * rule.least_rounds) and not monitor.has_throttled()
        moves = length > 1 and may_move
        if moves or out_of_time or is_settled(rounds, rule, sampler.resolution_s):
            rounds[-1] += sampler.drain()
            settled = is_settled(rounds, rule, sampler.resolution_s)
            if settled or out_of_time:
                return rounds, settled, walls_s
        if moves:
            relocation_s = seconds_of(sampler.workspace.relocate)
            sampler.sample()  # fresh pages are slow once
            sampler.drain()
