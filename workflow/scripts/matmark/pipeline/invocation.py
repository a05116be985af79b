"""The pipeline's side of the Snakefile: one checked request, and the files that it leads to."""

import shlex
import sys
import time
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import msgspec

from matmark.config.load import load_config
from matmark.errors import InputError
from matmark.files import code_fingerprint, fingerprint, read_json, write_json
from matmark.paths import PACKAGE
from matmark.pipeline.folder import LOCAL_NODE, RunFolder
from matmark.pipeline.provenance import catalog_fingerprint, commit_state, machine_fingerprint
from matmark.pipeline.records import Batch, Request
from matmark.problems.storage import REFERENCE_INDEX

_PLANNING_CODE = ("backends", "catalog", "config", "measure", "pipeline", "problems")


class _BatchNames(msgspec.Struct):
    """The one field of a Plan that the rules need. Its rows can be many."""

    batches: list[str]


class Invocation:
    """`workflow` is Snakemake's object of that name. Raises InputError for a bad config."""

    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        self._workflow, self._lock = workflow, list[IO[str]]()
        settings = workflow.config_settings
        file_name = ", ".join(Path(file).name for file in settings.configfiles) or "config/config.yaml"
        self.config, self._catalog = load_config(config, file_name, settings.config)
        self.run, self.nodes = self.config.run, [LOCAL_NODE]
        self.folder = RunFolder(Path("results") / self.run)

    @property
    def cores(self) -> int:
        return int(self._workflow.resource_settings.cores or 1)

    @property
    def remeasure(self) -> bool:
        forced = self._workflow.dag_settings
        return bool(forced and (forced.forceall or {"plan", "benchmark"} & set(map(str, forced.forcerun))))

    @property
    def _only_redraws(self) -> bool:
        return set(self._workflow.dag_settings.targets) == {"figures"}

    @cached_property
    def stamp(self) -> str:
        """Names the plan, and changes with all that could change the plan. A new plan keeps the old rows."""
        once = time.time_ns() if self.config.retry_failed or self.remeasure else None
        code = code_fingerprint(*(PACKAGE / name for name in _PLANNING_CODE))
        return fingerprint(
            self.config, self.cores, code, catalog_fingerprint(self._catalog), machine_fingerprint(), once
        )

    def start(self) -> None:
        """Takes the run for this process, and leaves the request where the steps will look for it."""
        if self._only_redraws:
            return
        try:
            self._lock.append(self.folder.lock("run", wait=False))
        except BlockingIOError:
            raise InputError(
                f"another process is working on the run '{self.run}'. Wait, or use run=NAME"
            ) from None
        for leftover in [
            *self.folder.root.rglob(".*.partial"),
            *self.folder.request("").parent.glob("*.json"),
        ]:
            leftover.unlink(missing_ok=True)
        command = shlex.join(["snakemake", *sys.argv[1:]])
        write_json(
            self.folder.request(self.stamp),
            Request(self.config, self.cores, self.remeasure, command, *commit_state()),
        )

    def print_summary(self) -> None:
        """The table for the terminal, unless the report is not this plan's."""
        report, plan = Path("report") / self.run, self.folder.plans(self.nodes[0]) / self.stamp / "plan.json"
        page = report / "index.html"
        if self._only_redraws:
            return
        if page.is_file() and plan.is_file() and page.stat().st_mtime >= plan.stat().st_mtime:
            print(
                f"\n{(report / 'summary.txt').read_text(encoding='utf-8').rstrip()}\n\nReport: {page}",
                flush=True,
            )


def finished_batches(plan_file: str) -> list[str]:
    plan = Path(plan_file)
    return [str(plan.parent / f"{name}.done") for name in read_json(plan, _BatchNames).batches]


def references_of_batch(run: str, node: str, stamp: str, batch: str) -> list[str]:
    folder = RunFolder(Path("results") / run)
    rows = read_json(folder.plans(node) / stamp / f"{batch}.json", Batch).rows
    return sorted({str(folder.reference(row.case.data_id) / REFERENCE_INDEX) for row in rows})
