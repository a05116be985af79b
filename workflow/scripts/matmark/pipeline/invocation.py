"""The pipeline's side of the Snakefile: one checked request, and the jobs that it leads to."""

import atexit
import re
import shlex
import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import IO, Any

import psutil

from matmark.catalog.descriptors import load_probes
from matmark.cluster.preemption import treat_preempted_jobs_as_cancelled
from matmark.cluster.resources import Demand, resource_names, resources_of
from matmark.config.nodes import NodeClass
from matmark.documents import suggestion
from matmark.errors import InputError
from matmark.files import code_fingerprint, fingerprint, write_json
from matmark.paths import PACKAGE
from matmark.pipeline.command_line import config_of
from matmark.pipeline.folder import RunFolder, node_of_timings, report_receipt
from matmark.pipeline.jobs import bundles_of, plan_demand, report_demand
from matmark.pipeline.preparing import is_prepared
from matmark.pipeline.provenance import (
    catalog_fingerprint,
    commit_state,
    machine_fingerprint,
    package_versions,
)
from matmark.pipeline.records import Plan, PlannedRow, Request, node_classes
from matmark.pipeline.run_length import forecast
from matmark.pipeline.seals import read_sealed, receipt_holds, write_sealed
from matmark.pipeline.state import lost_rows, remove_run
from matmark.pipeline.terminal import Terminal
from matmark.pipeline.timings import timing_files, timings_csv
from matmark.text import printable


class Invocation:
    """`workflow` is Snakemake's object of that name. Raises InputError for a bad config."""

    def __init__(self, workflow: Any, config: Mapping[str, Any], results: Path, reports: Path) -> None:
        self._workflow, self._reports = workflow, reports
        self.config, self._catalog = config_of(workflow, config)
        for account in self.config.files_read:
            print(printable(account), file=sys.stderr)
        self.run, self._cluster = self.config.run, self.config.cluster
        self.run_pattern, self.is_on_cluster = re.escape(self.run), self._cluster is not None
        self.folder = RunFolder(results / self.run)
        # --cores has no effect on a cluster's jobs, which ask for theirs as a resource.
        self._cores = 1 if self._cluster else int(workflow.resource_settings.cores or 1)
        self._bundles = bundles_of(self.config, self._cores)
        self._measuring_rules = {workflow.modifier.modify_rulename(name) for name in ("plan", "benchmark")}
        self._lock: IO[str] | None = None
        self.nodes = node_classes(self.config)
        self.terminal = Terminal(self.folder, reports / self.run, self.nodes, self.plan)

    def node_class(self, wildcards: Any) -> NodeClass:
        """That of a job: the CPU nodes, unless its wildcards name another."""
        return self._cluster.node_class(wildcards.get("node")) if self._cluster else NodeClass()

    def resources(self, rule: str) -> dict[str, Callable[..., Any]]:
        """What the rule's jobs ask of a scheduler."""

        def resource(name: str, wildcards: Any, attempt: int) -> int | str | None:
            return resources_of(self.node_class(wildcards), self._demand(rule, wildcards), attempt)[name]

        names = resource_names(self._cluster) if self._cluster else ()
        return {name: partial(resource, name) for name in names}

    def threads(self, wildcards: Any) -> int:
        is_shared = wildcards.get("bundle") and not self._cluster
        return self._bundles[wildcards.bundle].threads if is_shared else self._cores

    def priority(self, wildcards: Any) -> float:
        """Of a bundle. The longest start first, so that none is left to run alone at the end."""
        return self._bundles[wildcards.bundle].demand.seconds

    def plan(self, node: str) -> Plan | None:
        path = self.folder.plan(node)
        return _read_plan(path, path.stat().st_mtime_ns) if path.is_file() else None

    def work_of_class(self, node: str) -> tuple[list[str], list[str]]:
        """Its jobs and its bundles. A plan that is out of date, as under --report, has none that could be run."""
        plan = self._current_plan(node)
        return (list(plan.jobs), plan.bundles) if plan else ([], [])

    def bundles_of_job(self, wildcards: Any) -> list[str]:
        plan = self._current_plan(wildcards.node)
        if plan is None or (job := plan.job(wildcards.job)) is None:
            raise InputError(f"the plan has no job '{wildcards.job}'. Ask for a file under timings/")
        return job.bundles

    def awaits_suites(self, wildcards: Any) -> bool:
        """Whether this job follows `qualify`. One for some timings alone runs its own suites."""
        plan = self._current_plan(wildcards.node)
        return bool(plan and plan.qualified_ahead and wildcards.job in plan.jobs)

    def bundle_of_matrix(self, case: str, matrix: str) -> str:
        """`matrix` is an input's name, or a reference's."""
        for name, bundle in self._bundles.items():
            if case in bundle.cases:
                if matrix not in (known := (*bundle.cases[case].problem.inputs, "expected")):
                    raise InputError(f"{case} has no {matrix}.npy. {suggestion(matrix, known)}")
                return name
        cases = [name for bundle in self._bundles.values() for name in bundle.cases]
        raise InputError(f"the run '{self.run}' has no case '{case}'. {suggestion(case, cases)}")

    def node_of_timings(self, device: str) -> str:
        if (node := node_of_timings(device)) not in self.nodes:
            raise InputError(
                f"{device}.csv: name it as in {self.folder.timings('NAME', self.nodes[0], 'cpu:0')}"
            )
        return node

    def jobs_of_timings(self, wildcards: Any) -> list[str]:
        plan = self._current_plan(node_of_timings(wildcards.device))
        wanted = {row.id for row in self._rows_of_timings(wildcards)} if plan else set()
        jobs = (plan.parts or plan.jobs) if plan else {}
        return [name for name, job in jobs.items() if not wanted.isdisjoint(job.row_ids)]

    def renew(self, rule: str, wildcards: Any) -> None:
        """Has Snakemake run this job if its files are out of date or damaged, which it cannot see itself."""
        workflow = self._workflow
        if workflow.executor_plugin is None:  # as under --report, which takes the files as they are
            is_deleting = "--delete-all-output" in sys.argv and not workflow.output_settings.dryrun
            if is_deleting and rule == "tables" and self.folder.root.is_dir():
                self._take_run()
                atexit.register(remove_run, self.folder, self._reports / self.run)
            return
        if not (workflow.dryrun or self._lock or wildcards.get("name")):
            self._start()
        if not workflow.touch and (output := self._outdated_output(rule, wildcards)):
            workflow.dag.forcefiles.add(str(output))
        if rule == "plan" and workflow.dryrun:
            self.terminal.say_at_exit(
                forecast(self._request, wildcards.node, self._good_plan(wildcards.node), self.folder)
            )

    def _outdated_output(self, rule: str, wildcards: Any) -> Path | None:
        folder = self.folder
        match rule:
            case "plan":
                return None if self._good_plan(wildcards.node) else folder.plan(wildcards.node)
            case "prepare":
                is_made = all(
                    is_prepared(*each, folder) for each in self._bundles[wildcards.bundle].cases.items()
                )
                return None if is_made else folder.bundle(wildcards.bundle)
            case "benchmark":  # Snakemake makes no missing file whose products are there already
                return None if (file := folder.job(wildcards.node, wildcards.job)).is_file() else file
            case "timings":
                file, content = (
                    self._timings_file(wildcards),
                    timings_csv(self._rows_of_timings(wildcards), folder),
                )
                return None if file.is_file() and file.read_bytes() == content else file
            case "tables":
                return None if receipt_holds(folder.tables_receipt) else folder.root / "summary.csv"
            case "report":
                report = self._reports / (
                    f"published/{name}" if (name := wildcards.get("name")) else self.run
                )
                return None if receipt_holds(report_receipt(report)) else report / "index.html"
        raise ValueError(rule)

    def _current_plan(self, node: str) -> Plan | None:
        return plan if (plan := self.plan(node)) and plan.stamp == self._request.stamp else None

    def _good_plan(self, node: str) -> Plan | None:
        """The plan, unless another has to be made."""
        if self.config.retry or self._request.remeasure or not (plan := self._current_plan(node)):
            return None
        return (
            None
            if any(lost_rows(plan, {each.name for each in self.config.experiments}, self.folder))
            else plan
        )

    def _timings_file(self, wildcards: Any) -> Path:
        return self.folder.root / "timings" / str(wildcards.experiment) / f"{wildcards.device}.csv"

    def _rows_of_timings(self, wildcards: Any) -> list[PlannedRow]:
        plan, file = self.plan(node_of_timings(wildcards.device)), self._timings_file(wildcards)
        files = timing_files(plan, self.folder) if plan else {}
        if file not in files:
            raise InputError(
                f"{file}: the run has no such rows. {suggestion(str(file), list(map(str, files)))}"
            )
        return files[file]

    def _demand(self, rule: str, wildcards: Any) -> Demand:
        if rule == "benchmark" and (plan := self.plan(wildcards.node)):
            return plan.jobs[wildcards.job].demand
        if rule == "prepare":
            return self._bundles[wildcards.bundle].demand
        return self._plan_demand if rule == "plan" else report_demand(self.config)

    @cached_property
    def _plan_demand(self) -> Demand:
        return plan_demand(self.config, self._catalog)

    @cached_property
    def _request(self) -> Request:
        """Not before the DAG is built: while the Snakefile is read, Snakemake does not yet say what is forced."""
        forced = self._workflow.dag_settings
        remeasure = bool(
            forced and (forced.forceall or self._measuring_rules & set(map(str, forced.forcerun)))
        )
        code = code_fingerprint(
            *(each for each in sorted(PACKAGE.iterdir()) if each.name not in ("report", "bundled"))
        )
        # A cluster's plans do not depend on which of its login nodes this is.
        machine = package_versions() if self._cluster else machine_fingerprint()
        kernels = catalog_fingerprint([*self._catalog, *load_probes()])
        stamp = fingerprint(self.config, self._cores, code, kernels, machine)
        command = shlex.join(["snakemake", *sys.argv[1:]])
        started = psutil.Process().create_time()
        return Request(self.config, self._cores, remeasure, command, *commit_state(), stamp, started)

    def _start(self) -> None:
        """Takes the run for this process, and leaves the request for the steps. A module has no `onstart`."""
        if self._workflow.touch:
            self._take_run()
            return self._accept_plans()
        self._check_executor()
        self._take_run()
        for leftover in self.folder.root.rglob(".*.partial"):
            leftover.unlink(missing_ok=True)
        write_json(self.folder.request, self._request)
        if self._cluster:
            write_json(self.folder.cluster, self._cluster)
        else:
            # It protects a scheduler, and leaves one more timer's thread running for each job that ends.
            self._workflow.scheduling_settings.max_jobs_per_timespan = None
        if getattr(self._workflow.executor_settings, "no_requeue", False):
            treat_preempted_jobs_as_cancelled()
        return self.terminal.start()

    def _take_run(self) -> None:
        try:
            self._lock = self._lock or self.folder.lock("run", wait=False)
        except BlockingIOError:
            raise InputError(
                f"another process is working on the run '{self.run}'. Wait, or use run=NAME"
            ) from None

    def _accept_plans(self) -> None:
        """For --touch: a finished plan's rows count as up to date, until the next change."""
        for node in self.nodes:
            if (plan := self.plan(node)) and (self.folder.jobs(node) / "measured").is_file():
                write_sealed(
                    self.folder.plan(node),
                    replace(plan, stamp=self._request.stamp, jobs={}, parts={}, bundles=[]),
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


@lru_cache(maxsize=64)
def _read_plan(path: Path, mtime_ns: int) -> Plan | None:
    return read_sealed(path, Plan)
