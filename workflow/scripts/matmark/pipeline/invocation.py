"""The pipeline's side of the Snakefile: one checked request, and the files that it leads to."""

import os
import shlex
import shutil
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import chdir
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from matmark.catalog.descriptors import load_probes
from matmark.cluster.preemption import treat_preempted_jobs_as_cancelled
from matmark.cluster.resources import rule_resources
from matmark.cluster.sizing import bundles_of, plan_demand, report_demand
from matmark.config.load import load_config, with_nodes_file
from matmark.config.nodes import NodeClass, nodes_file_of_profile
from matmark.documents import read_yaml
from matmark.errors import InputError
from matmark.files import code_fingerprint, fingerprint, write_json
from matmark.paths import PACKAGE
from matmark.pipeline.folder import LOCAL_NODE
from matmark.pipeline.jobs import Demand, batch_head, folder_of
from matmark.pipeline.provenance import (
    catalog_fingerprint,
    commit_state,
    machine_fingerprint,
    package_versions,
)
from matmark.pipeline.records import Request

_PLANNING_CODE = ("backends", "catalog", "cluster", "config", "measure", "pipeline", "problems")


class Invocation:
    """`workflow` is Snakemake's object of that name. Raises InputError for a bad config."""

    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        self._workflow, self._lock = workflow, list[IO[str]]()
        settings = workflow.config_settings
        file_name = ", ".join(Path(file).name for file in settings.configfiles) or "config/config.yaml"
        for file in settings.configfiles:
            read_yaml(Path(file))  # Snakemake lets a key that comes twice pass
        # Under --directory, Snakemake has left the folder from which the profile's path starts.
        with chdir(os.environ.get("PWD", ".") if workflow.overwrite_workdir else "."):
            if nodes_file := nodes_file_of_profile(sys.argv[1:]):
                config = with_nodes_file(config, nodes_file)
        self.config, self._catalog = load_config(config, file_name, settings.config)
        self.run, self._cluster = self.config.run, self.config.cluster
        self.is_on_cluster = self._cluster is not None
        self.nodes = list(self._cluster.classes) if self._cluster else [LOCAL_NODE]
        self.folder = folder_of(self.run)

    def node_class(self, wildcards: Any) -> NodeClass:
        """That of a job: the CPU nodes, unless its wildcards name another."""
        return self._cluster.node_class(wildcards.get("node")) if self._cluster else NodeClass()

    def resources(self, rule: str) -> dict[str, Callable[..., Any]]:
        """What the rule's jobs ask of a scheduler."""
        return rule_resources(self._cluster, self._demands[rule]) if self._cluster else {}

    @cached_property
    def _demands(self) -> dict[str, Callable[[Any], Demand]]:
        plan, bundles = plan_demand(self.config, self._catalog), bundles_of(self.config)
        return {
            "plan": lambda _: plan,
            "prepare": lambda wildcards: bundles[wildcards.bundle].demand,
            "benchmark": lambda wildcards: batch_head(**wildcards).demand,
            "report": lambda _: report_demand(self.config),
        }

    @property
    def cores(self) -> int:
        """For Snakemake's `threads`, which --cores caps. A cluster's jobs ask for theirs as a resource."""
        return 1 if self._cluster else int(self._workflow.resource_settings.cores or 1)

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
        once = time.time_ns() if self.config.retry or self.remeasure else None
        code = code_fingerprint(*(PACKAGE / name for name in _PLANNING_CODE))
        # A cluster's plans do not depend on which of its login nodes this is.
        machine = package_versions() if self._cluster else machine_fingerprint()
        kernels = catalog_fingerprint([*self._catalog, *load_probes()])
        return fingerprint(self.config, self.cores, code, kernels, machine, once)

    def start(self) -> None:
        """Takes the run for this process, and leaves the request where the steps will look for it."""
        if self._only_redraws:
            return
        self._check_executor()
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
        if self._cluster:
            self._start_on_cluster()
        command = shlex.join(["snakemake", *sys.argv[1:]])
        write_json(
            self.folder.request(self.stamp),
            Request(self.config, self.cores, self.remeasure, command, *commit_state()),
        )

    def _check_executor(self) -> None:
        if self._cluster and self._workflow.local_exec:
            raise InputError(
                "the config lists node_classes, but their jobs would all run on this machine. "
                "Add --profile config/profiles/slurm, or remove the classes"
            )
        if not self._cluster and not self._workflow.local_exec:
            raise InputError(
                "without node_classes it is this machine that is measured, which takes no scheduler. "
                "List the cluster's in the config or in the profile's nodes.yaml, or leave out --profile"
            )

    def _start_on_cluster(self) -> None:
        write_json(self.folder.cluster, self._cluster)
        for bundles in self.folder.bundles("").glob("*"):
            if bundles.name != self.stamp:
                shutil.rmtree(bundles, ignore_errors=True)
        if getattr(self._workflow.executor_settings, "no_requeue", False):
            treat_preempted_jobs_as_cancelled()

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
