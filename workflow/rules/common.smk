import os
import shlex
import sys
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

# A checkout runs its own code, whether or not it is installed. An installed workflow has no scripts/.
WORKFLOW_DIR = Path(str(workflow.current_basedir)).resolve().parent
SCRIPTS = WORKFLOW_DIR / "scripts"
if SCRIPTS.is_dir():
    sys.path.insert(0, str(SCRIPTS))
    os.environ.update(PYTHONPATH=os.pathsep.join(filter(None, [sys.path[0], os.environ.get("PYTHONPATH")])))

from snakemake.settings.types import DeploymentMethod

from matmark.cluster.resources import set_up_prefix
from matmark.errors import InputError
from matmark.files import code_fingerprint
from matmark.paths import PACKAGE, TEMPLATES, keep_caches_writable
from matmark.pipeline.remote import RemoteJob

# The steps run under Snakemake's own Python, so nothing needs activating; with `--sdm conda`, a checkout's
# run under that of environment.yml. An installed package runs where it was installed.
ENVIRONMENT = str(WORKFLOW_DIR.parent / "environment.yml") if SCRIPTS.is_dir() else None
if ENVIRONMENT and DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method:
    STEP_PYTHON = f"env PYTHONPATH={shlex.quote(str(SCRIPTS))} python"
else:
    STEP_PYTHON = '"$MATMARK_PYTHON"'
os.environ.update(MATMARK_PYTHON=sys.executable)
keep_caches_writable()

# A module can have a prefix, which Snakemake puts before the rules' files but not before their params.
RESULTS, REPORTS = (Path(workflow.modifier.modify_path(f"{name}/")) for name in ("results", "report"))
PUBLISHED = sorted(summary.parent.name for summary in RESULTS.glob("published/*/summary.csv"))

# Snakemake does not see imported code, so the rule carries its hash as a parameter.
REPORT_CODE = code_fingerprint(PACKAGE / "report", PACKAGE / "results", TEMPLATES)


@contextmanager
def refusing_bad_input():
    """Snakemake would bury the message under a traceback of the Snakefile."""
    try:
        yield
    except InputError as error:
        print(f"matmark: {error}", file=sys.stderr, flush=True)
        os._exit(2)


RUN_VARIABLE = f"MATMARK_RUN_OF_{workflow.modifier.modify_rulename('plan')}"  # one for each use as a module
if workflow.is_main_process:
    from matmark.pipeline.invocation import Invocation

    with refusing_bad_input():
        RUN = Invocation(workflow, config, RESULTS, REPORTS)
    os.environ.update({RUN_VARIABLE: RUN.run})
else:
    RUN = RemoteJob(RESULTS, os.environ.get(RUN_VARIABLE, "-"))

# A workflow that includes this one, or takes it as a module, keeps its own terminal and its own hooks.
IS_WHOLE_WORKFLOW = workflow.is_main_process and Path(workflow.main_snakefile).resolve() in (
    WORKFLOW_DIR / "Snakefile",
    WORKFLOW_DIR.parent / "Snakefile",
)
if IS_WHOLE_WORKFLOW:
    RUN.terminal.take_over(workflow.output_settings)
TARGET_NAME = "matmark" if workflow.is_rule(workflow.modifier.modify_rulename("all")) else "all"
# Beside the progress display, a step's lines go to its log alone. In the command itself, that would rerun it.
os.environ.update(MATMARK_TEE="cp /dev/stdin" if IS_WHOLE_WORKFLOW and RUN.terminal.shows_progress else "tee")

# Each rule takes these itself, since global ones would bind the rules of a workflow that includes this one.
WILDCARDS = {"run": RUN.run_pattern} | dict.fromkeys(
    ("node", "job", "bundle", "case", "operand", "experiment", "device"), "[^/]+"
)


def step(name, arguments, before="", tee="$MATMARK_TEE"):
    """The command that runs a module of matmark.steps."""
    log = "{log:q}"
    return f"{before} {STEP_PYTHON} -P -u -m matmark.steps.{name} {arguments} 2>&1 | {tee} {log}"


def traced(function):
    """For an input function. A job that reads the Snakefile again has its inputs, and traces nothing back."""
    return refusing_bad_input()(function) if workflow.is_main_process else lambda wildcards: []


def run_folder(wildcards):
    return str(RESULTS / wildcards.run)


def node_class(wildcards):
    return asdict(RUN.node_class(wildcards))


def setup(wildcards):
    return set_up_prefix(RUN.node_class(wildcards))


def renewed(rule):
    """An input function without files: it has the job run again if matmark finds it out of date."""

    @traced
    def no_files(wildcards):
        RUN.renew(rule, wildcards)
        return []

    return no_files


@traced
def bundles_of_job(wildcards):
    return expand(rules.prepare.output, run=wildcards.run, bundle=RUN.bundles_of_job(wildcards))


@traced
def verdicts_of_job(wildcards):
    return expand(rules.qualify.output, **wildcards) if RUN.awaits_suites(wildcards) else []


@traced
def bundle_of_matrix(wildcards):
    bundle = RUN.bundle_of_matrix(wildcards.case, wildcards.get("operand", "expected"))
    return expand(rules.prepare.output, run=wildcards.run, bundle=bundle)


@traced
def work_of_class(wildcards):
    checkpoints.plan.get(run=wildcards.run, node=wildcards.node)
    jobs, bundles = RUN.work_of_class(wildcards.node)
    return [
        *expand(rules.benchmark.output, run=wildcards.run, node=wildcards.node, job=jobs),
        *expand(rules.prepare.output, run=wildcards.run, bundle=bundles),
    ]


@traced
def work_of_timings(wildcards):
    node = RUN.node_of_timings(wildcards.device)
    plan = checkpoints.plan.get(run=wildcards.run, node=node).output.plan
    RUN.renew("timings", wildcards)
    return [
        plan,
        *expand(rules.benchmark.output, run=wildcards.run, node=node, job=RUN.jobs_of_timings(wildcards)),
    ]


def of_each_class(files):
    return expand(files, node=RUN.nodes, allow_missing=True)
