"""Single samples of one workspace, each with its untimed preparation."""

import math
import time
from collections import deque
from collections.abc import Callable

from matmark.backends.base import Region, Session
from matmark.measure.audit import Audit
from matmark.measure.device_clock import Clock
from matmark.measure.workspace import Workspace

LATENCY_MATTERS_BELOW_S = 0.02
_QUEUED_S = 0.01  # enough work to outlast what the host does between rounds
_MOST_QUEUED = 32  # a driver's queue takes about a thousand commands
_MOST_UNTIMED = 7
_MOST_REPEATS = 18  # then seven cases have 140 launches, which miss a fault in one of twenty once in 1,300
_AUDIT_SLOWNESS = 1.5  # of its passes over memory, beside a plain fill


class Sampler:
    """Takes samples of one workspace. `pulse` is called before each launch, for the watchdog."""

    def __init__(
        self,
        session: Session,
        workspace: Workspace,
        audit: Audit,
        clock: Clock,
        flush: Region | None,
        pulse: Callable[[], None],
    ) -> None:
        self._session, self._audit, self._flush, self._pulse = session, audit, flush, pulse
        self.workspace = workspace
        self.resolution_s, self.clock_fault = clock.step_s, clock.fault
        self.cost_s = 0.0  # of the last sample, with its preparation
        self.wall_s = 0.0  # of the last launch, by the host's clock; a short sample's has its preparation too
        self._queue: deque[Callable[[], float]] = deque()
        self._queue_length = self._untimed_launches = 0
        self._untimed_count, self._untimed_s = 0, 0.0  # after each sample, while `add_untimed` holds
        self.is_kept_busy = False

    def keep_busy(self, launch_s: float, spare_s: float) -> None:
        """From now on, gives a GPU as little rest as it can. A rest flatters a kernel that runs at the power cap.

        Untimed launches of up to `spare_s` follow each sample, to make up for the pause that the audit takes.
        If the back end can, further samples stay queued. Their costs are then no longer measured.
        """
        if self.is_kept_busy:
            return
        self.is_kept_busy, can_queue = True, self._is_short and self.workspace.launch.can_time_later
        usual_pause_bytes = self.workspace.reset_bytes + (self._flush.size_bytes if self._flush else 0)
        wanted = round(_AUDIT_SLOWNESS * self._audit.moved_bytes / usual_pause_bytes)
        self._untimed_count = min(wanted, _MOST_UNTIMED, int(spare_s / launch_s))
        self._untimed_s = self._untimed_count * launch_s
        self.add_untimed(True)
        if can_queue:
            most = _MOST_QUEUED // (1 + self._untimed_count)
            self._queue_length = min(most, max(2, math.ceil(_QUEUED_S / self.cost_s)))

    def add_untimed(self, adds: bool) -> None:
        """Turns the untimed launches of `keep_busy` off, or on again."""
        if adds != bool(self._untimed_launches):
            self._untimed_launches = self._untimed_count * adds
            self.cost_s = self.cost_s + self._untimed_s if adds else self.cost_s / (1 + self._untimed_count)

    def drain(self) -> list[float]:
        """The samples that are still queued."""
        return [self._oldest_queued() for _ in range(len(self._queue))]

    def sample(self) -> float:
        if self.clock_fault:
            return self.run()
        if self._queue_length:
            while len(self._queue) < self._queue_length:
                self._prepare(wait=False)
                self._queue.append(self.workspace.launch.time_later())
                self._audit.after_launch()
                for _ in range(self._untimed_launches):
                    self.workspace.launch.start()
            return self._oldest_queued()
        start = time.perf_counter()
        self._prepare(wait=not (self._is_short and self._session.times_behind_queued_work))
        launch_start = time.perf_counter()
        device_s = self.workspace.launch.time()
        self.wall_s = time.perf_counter() - launch_start
        self.workspace.launch.collect()
        self._audit.after_launch()
        for _ in range(self._untimed_launches):
            self.workspace.launch.run()
            self._session.finish()
            self.workspace.launch.collect()
        self.cost_s = time.perf_counter() - start
        return max(device_s, self.resolution_s)

    def run(self) -> float:
        """One plain launch, by the host's clock."""
        self._prepare()
        self.wall_s = self.cost_s = seconds_of(self.workspace.launch.run)
        self.workspace.launch.collect()
        self._audit.after_launch()
        return self.wall_s

    def repeat(self, limit_s: float) -> None:
        """More launches for the audit, which need no time. Given any limit, there is at least one."""
        deadline = time.perf_counter() + limit_s
        for _ in range(_MOST_REPEATS if limit_s else 0):
            self.run()
            if time.perf_counter() + self.wall_s > deadline:
                return

    def complete(self, count: int, limit_s: float) -> None:
        """Launches until the audit has seen `count` in a row, unless that would outlast the limit."""
        missing = count - (0 if self._untimed_count else self._audit.launches)
        if missing * max(self.cost_s, self.wall_s) <= limit_s:
            for _ in range(missing):
                self.run()

    def run_with_copies(self, least_launch_s: float) -> float:
        """After the audit. The kernel has seen these inputs, so its launch counts as no shorter than on fresh ones."""
        self._pulse()
        space, output = self.workspace, self.workspace.host_output
        until_done_s = seconds_of(space.upload) + max(seconds_of(space.launch.run), least_launch_s)
        space.launch.collect()
        return until_done_s + seconds_of(lambda: space.download_output(output))

    def copy_both_ways(self) -> float:
        """After the audit, which is done with the host's output."""
        self._pulse()
        space, output = self.workspace, self.workspace.host_output
        return seconds_of(space.upload) + seconds_of(lambda: space.download_output(output))

    def run_back_to_back(self, count: int) -> None:
        """After the audit: with nothing between the launches."""
        self._pulse()
        for _ in range(count):
            self.workspace.launch.start()
        self._session.finish()
        self.workspace.launch.collect()

    @property
    def _is_short(self) -> bool:
        return 0 < self.cost_s < LATENCY_MATTERS_BELOW_S / 2

    def _oldest_queued(self) -> float:
        return max(self._queue.popleft()(), self.resolution_s)

    def _prepare(self, wait: bool = True) -> None:
        _ = self.workspace.launch  # builds, if need be, before the watchdog's clock starts
        self._audit.before_launch()
        if self._flush is not None:
            self.workspace.flush(self._flush)
        if wait:
            self._session.finish()
        self._pulse()


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def repeat(measure: Callable[[], float], most: int, limit_s: float) -> list[float]:
    """At least once."""
    deadline = time.perf_counter() + limit_s
    found = [measure()]
    while len(found) < most and time.perf_counter() < deadline:
        found.append(measure())
    return found
