"""Single samples of one workspace, each with its untimed preparation."""

import math
import time
from collections import deque
from collections.abc import Callable

import numpy as np

from matmark.backends.base import Region, Session
from matmark.measure.workspace import Workspace

LATENCY_MATTERS_BELOW_S = 0.02
_QUEUED_S = 0.01  # enough work to outlast what the host does between rounds
_MOST_QUEUED = 48  # a driver's queue takes about a thousand commands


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
        self._queue: deque[Callable[[], float]] = deque()
        self._queue_length = 0

    def queue_ahead(self) -> None:
        """From now on, keeps further samples queued if the back end can. Their costs are no longer measured.

        While the host waits for a launch and prepares the next, a GPU rests. That flatters a kernel which
        runs at its power cap.
        """
        if self._is_short and self.workspace.launch.can_time_later:
            self._queue_length = min(_MOST_QUEUED, math.ceil(_QUEUED_S / self.cost_s))

    def drain(self) -> list[float]:
        """The samples that are still queued."""
        return [self._oldest_queued() for _ in range(len(self._queue))]

    def sample(self, after_launch: Callable[[], None] = lambda: None) -> float:
        """`after_launch` may queue work on each launch's output, before that is reset."""
        if self._queue_length:
            while len(self._queue) < self._queue_length:
                self._prepare(wait=False)
                self._queue.append(self.workspace.launch.time_later())
                after_launch()
            return self._oldest_queued()
        start = time.perf_counter()
        self._prepare(wait=not (self._is_short and self._session.times_behind_queued_work))
        launch_start = time.perf_counter()
        device_s = self.workspace.launch.time()
        now = time.perf_counter()
        self.cost_s, self.wall_s = now - start, now - launch_start
        after_launch()
        return max(device_s, self.resolution_s)

    def run(self) -> float:
        """One plain launch, by the host's clock."""
        self._prepare()
        self.wall_s = self.cost_s = seconds_of(self.workspace.launch.run)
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
            seconds_of(space.upload)
            + seconds_of(space.launch.run)
            + seconds_of(lambda: space.download_output(into=output))
        )

    @property
    def _is_short(self) -> bool:
        return 0 < self.cost_s < LATENCY_MATTERS_BELOW_S / 2

    def _oldest_queued(self) -> float:
        return max(self._queue.popleft()(), self.resolution_s)

    def _prepare(self, wait: bool = True) -> None:
        _ = self.workspace.launch  # builds, if need be, before the watchdog's clock starts
        self.workspace.reset()
        if self._flush is not None:
            self.workspace.flush(self._flush)
        if wait:
            self._session.finish()
        self._pulse()


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
