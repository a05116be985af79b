"""The pipeline's side of the Snakefile: one checked request, and the jobs that it leads to."""

import os
import re
import shlex
import sys
from collections.abc import Callable, Mapping
from contextlib import chdir
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import IO, Any

from matmark.catalog.descriptors import load_probes
from matmark.cluster.preemption import treat_preempted_jobs_as_cancelled
from matmark.cluster.resources import Demand, resource_names, resources_of
from matmark.config.load import load_config, with_nodes_file
from matmark.config.nodes import NodeClass, nodes_file_of_profile
from matmark.documents import read_yaml
from matmark.errors import InputError
from matmark.files import code_fingerprint, fingerprint, read_json, write_json
from matmark.paths import PACKAGE
from matmark.pipeline.folder import LOCAL_NODE, RunFolder
from matmark.pipeline.jobs import bundles_of, plan_demand, report_demand
from matmark.pipeline.preparing import is_prepared
from matmark.pipeline.provenance import (
    catalog_fingerprint,
    commit_state,
    machine_fingerprint,
    package_versions,
)
from matmark.pipeline.records import Plan, Request
from matmark.text import printable


class Invocation:
    """`workflow` is Snakemake's object of that name. Raises InputError for a bad config."""

    def __init__(self, workflow: Any, config: Mapping[str, Any], results: Path) -> None:
        self._workflow, settings = workflow, workflow.config_settings
        file_name = ", ".join(Path(file).name for file in settings.configfiles) or "config/config.yaml"
        for file in settings.configfiles:
            read_yaml(Path(file))  # Snakemake lets a key that comes twice pass
        # Under --directory, Snakemake has left the folder from which the profile's path starts.
        with chdir(os.environ.get("PWD", ".") if workflow.overwrite_workdir else "."):
            if nodes_file := nodes_file_of_profile(sys.argv[1:]):
                config = with_nodes_file(config, nodes_file)
        self.config, self._catalog = load_config(config, file_name, settings.config)
        for account in self.config.files_read:
            print(printable(account), file=sys.stderr)
        self.run, self.run_pattern, self._cluster = (
            self.config.run,
            re.escape(self.config.run),
            self.config.cluster,
        )
        self.is_on_cluster = self._cluster is not None
        self.nodes = list(self._cluster.classes) if self._cluster else [LOCAL_NODE]
        self.folder = RunFolder(results / self.run)
        # --cores has no effect on a cluster's jobs, which ask for theirs as a resource.
        self._cores = 1 if self._cluster else int(workflow.resource_settings.cores or 1)
        self._bundles = bundles_of(self.config, self._cores)
        self._measuring_rules = {workflow.modifier.modify_rulename(name) for name in ("plan", "benchmark")}
        self._lock: IO[str] | None = None

    def node_class(self, wildcards: Any) -> NodeClass:
        """That of a job: the CPU nodes, unless its wildcards name another."""
        return self._cluster.node_class(wildcards.get("node")) if self._cluster else NodeClass()

    def resources(self, rule: str) -> dict[str, Callable[..., Any]]:
        """What the rule's jobs ask of a scheduler."""

        def resource(name: str, wildcards: Any, attempt: int) -> int | str | None:
            return resources_of(self.node_class(wildcards), self._demand(rule, wildcards), attempt)[name]

        return {
            name: partial(resource, name) for name in (resource_names(self._cluster) if self._cluster else ())
        }

    def threads(self, wildcards: Any) -> int:
        is_shared = "bundle" in wildcards.keys() and not self._cluster  # noqa: SIM118
        return self._bundles[wildcards.bundle].threads if is_shared else self._cores

    def plan(self, node: str) -> Plan:
        return _read_plan(path := self.folder.plan(node), path.stat().st_mtime_ns)

    def bundles_of_job(self, wildcards: Any) -> list[str]:
        return self.plan(wildcards.node).jobs[wildcards.job].bundles

    def renew(self, rule: str, wildcards: Any) -> None:
        """Has Snakemake run this job if its files are out of date. A plan or bundle comes first in any run."""
        if self._workflow.executor_plugin is None:  # as under --report, which takes the files as they are
            return
        if not self._workflow.dryrun and self._lock is None:
            self._start()
        if rule == "prepare":
            cases = self._bundles[wildcards.bundle].cases
            if not all(is_prepared(name, case, self.folder) for name, case in cases.items()):
                self._workflow.dag.forcefiles.add(str(self.folder.bundle(wildcards.bundle)))
        elif not self._is_planned(wildcards.node):
            self._workflow.dag.forcefiles.add(str(self.folder.plan(wildcards.node)))

    def print_summary(self, report: Path) -> None:
        """The table for the terminal, unless the report is not this plan's."""
        page, plan = report / "index.html", self.folder.plan(self.nodes[0])
        if self._lock and page.is_file() and plan.is_file() and page.stat().st_mtime >= plan.stat().st_mtime:
            summary = (report / "summary.txt").read_text(encoding="utf-8").rstrip()
            print(f"\n{summary}\n\nReport: {page}", flush=True)

    def _demand(self, rule: str, wildcards: Any) -> Demand:
        if rule == "benchmark":
            return self.plan(wildcards.node).jobs[wildcards.job].demand
        if rule == "prepare":
            return self._bundles[wildcards.bundle].demand
        return self._plan_demand if rule == "plan" else report_demand(self.config)

    @cached_property
    def _plan_demand(self) -> Demand:
        return plan_demand(self.config, self._catalog)

    def _is_planned(self, node: str) -> bool:
        is_kept = self.folder.plan(node).is_file() and not (self.config.retry or self._request.remeasure)
        return is_kept and self.plan(node).stamp == self._request.stamp

    @cached_property
    def _request(self) -> Request:
        forced = self._workflow.dag_settings
        remeasure = forced.forceall or not self._measuring_rules.isdisjoint(map(str, forced.forcerun))
        code = code_fingerprint(
            *(each for each in sorted(PACKAGE.iterdir()) if each.name not in ("report", "bundled"))
        )
        # A cluster's plans do not depend on which of its login nodes this is.
        machine = package_versions() if self._cluster else machine_fingerprint()
        kernels = catalog_fingerprint([*self._catalog, *load_probes()])
        stamp = fingerprint(self.config, self._cores, code, kernels, machine)
        command = shlex.join(["snakemake", *sys.argv[1:]])
        return Request(self.config, self._cores, remeasure, command, *commit_state(), stamp)

    def _start(self) -> None:
        """Takes the run for this process, and leaves the request for the steps. A module has no `onstart`."""
        self._check_executor()
        try:
            self._lock = self.folder.lock("run", wait=False)
        except BlockingIOError:
            raise InputError(
                f"another process is working on the run '{self.run}'. Wait, or use run=NAME"
            ) from None
        for leftover in self.folder.root.rglob(".*.partial"):
            leftover.unlink(missing_ok=True)
        write_json(self.folder.request, self._request)
        write_json(self.folder.cluster, self._cluster)
        if getattr(self._workflow.executor_settings, "no_requeue", False):
            treat_preempted_jobs_as_cancelled()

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


@lru_cache(maxsize=64)
def _read_plan(path: Path, mtime_ns: int) -> Plan:
    return read_json(path, Plan)
