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
from matmark.paths import PACKAGE, TEMPLATES
from matmark.pipeline.remote import RemoteJob

# The steps run under Snakemake's own Python, so nothing needs activating; with `--sdm conda`, a checkout's
# run under that of environment.yml. An installed package runs where it was installed.
ENVIRONMENT = str(WORKFLOW_DIR.parent / "environment.yml") if SCRIPTS.is_dir() else None
if ENVIRONMENT and DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method:
    STEP = f"env PYTHONPATH={shlex.quote(str(SCRIPTS))} python -P -u -m matmark.steps"
else:
    STEP = f"{shlex.quote(sys.executable)} -P -u -m matmark.steps"
os.environ.update(MATMARK_PYTHON=sys.executable)  # for the generic profile's commands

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


if workflow.remote_exec:
    RUN = RemoteJob(RESULTS)
else:
    from matmark.pipeline.invocation import Invocation

    with refusing_bad_input():
        RUN = Invocation(workflow, config, RESULTS)

# Each rule takes these itself, since global ones would bind the rules of a workflow that includes this one.
WILDCARDS = {"run": RUN.run_pattern} | dict.fromkeys(("node", "job", "bundle", "name"), "[^/]+")


def run_folder(wildcards):
    return str(RESULTS / wildcards.run)


def node_class(wildcards):
    return asdict(RUN.node_class(wildcards))


def setup(wildcards):
    return set_up_prefix(RUN.node_class(wildcards))


def renewed(rule):
    """An input function without files: it has the job run again if matmark finds it out of date."""

    def no_files(wildcards):
        with refusing_bad_input():
            RUN.renew(rule, wildcards)
        return []

    return no_files


def bundles_of_job(wildcards):
    return expand(rules.prepare.output, run=wildcards.run, bundle=RUN.bundles_of_job(wildcards))


def jobs_of_class(wildcards):
    checkpoints.plan.get(run=wildcards.run, node=wildcards.node)
    jobs = list(RUN.plan(wildcards.node).jobs)
    return expand(rules.benchmark.output, run=wildcards.run, node=wildcards.node, job=jobs)


def of_each_class(files):
    return expand(files, node=RUN.nodes, allow_missing=True)
