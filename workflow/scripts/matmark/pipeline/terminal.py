"""What the user sees of a run: its progress by rows on a terminal, and the closing table anywhere."""

import atexit
import logging
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from matmark.pipeline.folder import LOCAL_NODE, RunFolder
from matmark.pipeline.progress import RowProgress
from matmark.pipeline.records import Plan
from matmark.pipeline.verdict import why_nothing_is_timed
from matmark.results.csv_files import read_rows
from matmark.text import printable

_LOG_LINES = 20
_OF_A_FAILED_JOB = ("RuleException", "Exiting because", "WorkflowError:\nAt least one job")
_OF_A_SHARED_FILE = "Warning: the following output files"  # which another job has written, as it should
_BEFORE_ROWS = {
    "prepare": "Making the inputs and their references",
    "qualify": "Trying the GPU's kernels on awkward cases",
}


class Terminal:
    def __init__(
        self, folder: RunFolder, report: Path, nodes: Sequence[str], plan_of: Callable[[str], Plan | None]
    ) -> None:
        self._folder, self._report, self._nodes, self._plan_of = folder, report, nodes, plan_of
        self._is_started = self.shows_progress = False
        self._progress: RowProgress | None = None
        self._last_lines: dict[str, None] = {}

    def take_over(self, settings: Any) -> None:
        """On a terminal, leaves Snakemake's messages to its log, unless its output `settings` ask for them."""
        is_asked_for = settings.verbose or settings.printshellcmds or settings.dryrun
        self.shows_progress = sys.stdout.isatty() and sys.stderr.isatty() and not is_asked_for
        for handler in logging.getLogger("snakemake.logging").handlers:
            if self.shows_progress and handler.name == "DefaultStreamHandler":
                handler.addFilter(self._passes)

    def start(self) -> None:
        self._is_started = True
        if self.shows_progress:
            self._progress = RowProgress(self._folder, self._nodes, self._plan_of)

    def say_at_exit(self, line: str) -> None:
        """After all that Snakemake prints."""
        if not self._last_lines:
            atexit.register(lambda: print(*self._last_lines, sep="\n"))
        self._last_lines[line] = None

    def close(self) -> None:
        """The report's table, unless the report is not this plan's, and what the plans have left out."""
        if self._progress:
            self._progress.stop()
        if not self._is_started:
            return
        page, summary = self._report / "index.html", self._folder.root / "summary.csv"
        is_drawn = self._is_fresh(page)
        lines = [(self._report / "summary.txt").read_text(encoding="utf-8").rstrip()] if is_drawn else []
        lines += [note for plan in map(self._plan_of, self._nodes) if plan for note in plan.notes]
        if self._is_fresh(summary) and (why := why_nothing_is_timed(list(read_rows(summary)))):
            lines.append(why)
        if lines:
            print("", *map(printable, lines), *[f"\nReport: {page}"] * is_drawn, sep="\n", flush=True)

    def _is_fresh(self, file: Path) -> bool:
        plans = [self._folder.plan(node) for node in self._nodes]
        return all(each.is_file() and each.stat().st_mtime <= file.stat().st_mtime for each in [file, *plans])

    def _passes(self, record: logging.LogRecord) -> bool:
        """Of Snakemake's messages, those that the steps do not put better. Its events also drive the display."""
        details, text = vars(record), record.getMessage()
        event, rule = details.get("event"), details.get("rule_name")
        if self._progress is None:  # it may not be a run at all, but --summary or --report
            return event != "workflow_started" and not text.startswith(
                ("Building DAG", "Assuming unrestricted")
            )
        if event == "job_info" and rule == "benchmark":
            self._progress.follow(details["wildcards"]["node"])
        elif event == "job_info" and rule in _BEFORE_ROWS:
            self._progress.say_before_rows(_BEFORE_ROWS[rule])
        elif event == "job_info" and rule == "tables":
            self._progress.stop()
        elif event == "job_error" and rule != "check" and (rule != "plan" or self._nodes != [LOCAL_NODE]):
            for log in filter(Path.is_file, (Path(name) for name in details["log"][:1])):
                self._progress.say(f"{log}:\n{_last_words(log)}")
        is_of_a_job = event == "job_error" or text.startswith((*_OF_A_FAILED_JOB, _OF_A_SHARED_FILE))
        return text.startswith("Nothing to be done") or (
            record.levelno >= logging.WARNING and not is_of_a_job
        )


def _last_words(log: Path) -> str:
    lines = log.read_text(errors="replace").splitlines()[-_LOG_LINES:]
    return "\n".join([line for line in lines if line.startswith("matmark: ")] or lines)
