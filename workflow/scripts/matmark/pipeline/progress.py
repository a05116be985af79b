"""One bar for a run's rows, with the time that is left, and the failures above it as they happen."""

import atexit
import os
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from matmark.pipeline.folder import RunFolder
from matmark.pipeline.records import Plan, PlannedRow
from matmark.pipeline.run_length import expected_seconds, rough_duration
from matmark.pipeline.state import kept_outcome
from matmark.statuses import FAILED_STATUSES
from matmark.text import printable, shorten

_INTERVAL_S = 1  # it runs beside the timed kernels
_TRUSTED_S = 20  # of the forecast: until about this much is measured, the run's own pace counts less


class RowProgress:
    """Watches the folder of kept rows, so it also follows jobs on other machines."""

    def __init__(
        self, folder: RunFolder, nodes: Sequence[str], plan_of: Callable[[str], Plan | None]
    ) -> None:
        self._folder, self._plan_of, self._unseen = folder, plan_of, set(nodes)
        columns = (BarColumn(), MofNCompleteColumn(), TextColumn("rows in"), TimeElapsedColumn())
        self._display = Progress(*columns, TextColumn("{task.description}"), auto_refresh=False)
        self._task = self._display.add_task("", total=0, start=False)
        self._said: set[str] = set()
        self._waiting: dict[str, PlannedRow] = {}
        self._seconds: dict[str, float] = {}
        self._stopping, self._lock = threading.Event(), threading.Lock()
        self._watcher = threading.Thread(target=self._watch, daemon=True)

    def follow(self, node: str) -> None:
        """Adds a node class's rows, once its first job starts."""
        if node not in self._unseen or not (plan := self._plan_of(node)):
            return
        self._unseen.remove(node)
        rows = [row for job in plan.jobs for row in plan.rows_of(job) if not kept_outcome(row, self._folder)]
        with self._lock:
            self._waiting |= {row.id: row for row in rows}
            self._seconds |= expected_seconds(rows, plan.node, float("inf"))
        if self._watcher.ident is None:
            self._display.start()
            self._display.start_task(self._task)
            self._watcher.start()
            atexit.register(self.stop)  # or Ctrl-C would leave the cursor hidden

    def say(self, text: str) -> None:
        self._display.console.print(
            printable(text), markup=False, highlight=False, emoji=False, soft_wrap=True
        )

    def say_before_rows(self, text: str) -> None:
        """Once, and only while there is no bar yet to show that the run is alive."""
        if self._watcher.ident is None and text not in self._said:
            self._said.add(text)
            self.say(text)

    def stop(self) -> None:
        self._stopping.set()
        if self._watcher.is_alive():
            self._watcher.join()

    def _watch(self) -> None:
        started = time.monotonic()
        while True:
            is_last = self._stopping.is_set()
            with self._lock:
                self._update(time.monotonic() - started)
            if is_last:
                return self._display.stop()
            self._stopping.wait(_INTERVAL_S)

    def _update(self, elapsed_s: float) -> None:
        for row_id in self._waiting.keys() & _stems(self._folder.result("").parent):
            row = self._waiting[row_id]
            if kept := kept_outcome(row, self._folder):
                del self._waiting[row_id]
                if kept.outcome.status in FAILED_STATUSES:
                    self.say(
                        f"{row.experiment}: {row.text}: {kept.outcome.status}: {shorten(kept.outcome.reason, 200)}"
                    )
        begun = _stems(self._folder.sittings("").parent)
        left_s = sum(self._seconds[row_id] / (2 if row_id in begun else 1) for row_id in self._waiting)
        pace = (elapsed_s + _TRUSTED_S) / (sum(self._seconds.values()) - left_s + _TRUSTED_S)
        self._display.update(
            self._task,
            total=len(self._seconds),
            completed=len(self._seconds) - len(self._waiting),
            description=f"about {rough_duration(left_s * pace)} left" if self._waiting else "",
            refresh=True,
        )


def _stems(folder: Path) -> set[str]:
    return {name.partition(".")[0] for name in os.listdir(folder)} if folder.is_dir() else set()  # noqa: PTH208
