import os
import sys
from contextlib import contextmanager
from pathlib import Path

# A checkout runs its own code, whether or not it is installed. An installed workflow has no scripts/.
WORKFLOW_DIR = Path(str(workflow.current_basedir)).resolve().parent
if (WORKFLOW_DIR / "scripts").is_dir():
    sys.path.insert(0, str(WORKFLOW_DIR / "scripts"))
    os.environ.update(PYTHONPATH=os.pathsep.join(filter(None, [sys.path[0], os.environ.get("PYTHONPATH")])))

from matmark.cluster.resources import RemoteJob
from matmark.errors import InputError
from matmark.files import code_fingerprint
from matmark.paths import PACKAGE, TEMPLATES
from matmark.pipeline.jobs import batch_head, finished_batches

# `step NAME …` runs a module of matmark.steps under Snakemake's own Python, so nothing needs activating.
# With MATMARK_SETUP, that line runs first.
os.environ.update(MATMARK_PYTHON=sys.executable, MATMARK_SETUP_SCRIPT=str(PACKAGE / "cluster" / "set_up.sh"))
shell.prefix(
    "set -euo pipefail; step() {{ "
    'MATMARK_WORKDIR="$PWD" ${{MATMARK_SETUP:+bash --login "$MATMARK_SETUP_SCRIPT"}} '
    '"$MATMARK_PYTHON" -P -u -m "matmark.steps.$1" "${{@:2}}"; }}; '
)

ENVIRONMENT = str(WORKFLOW_DIR.parent / "environment.yml")
PLAN = "results/{run}/state/plans/{node}/{stamp}/plan.json"
PUBLISHED = sorted(summary.parent.name for summary in Path("results/published").glob("*/summary.csv"))

# Snakemake does not see imported code, so the rules carry its hash as a parameter.
REFERENCE_CODE = code_fingerprint(PACKAGE / "problems")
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
    RUN = RemoteJob()
else:
    from matmark.pipeline.invocation import Invocation

    with refusing_bad_input():
        RUN = Invocation(workflow, config)


wildcard_constraints:
    run="(?!published/)[^/]+",
    node="[^/]+",
    stamp="[0-9a-f]+",
    batch="[^/]+",
    bundle="[0-9a-f]+",
    data="[^/]+",
    name="[^/]+",


def all_cores(wildcards):
    """A function, because the number is unknown under --report and on a cluster's login node."""
    return RUN.cores


def run_folder(wildcards):
    return f"results/{wildcards.run}"


def setup_line(wildcards):
    return RUN.node_class(wildcards).setup


def plans(wildcards):
    """The targets name these too, because Snakemake makes no missing file whose products are there already."""
    return expand(PLAN, run=RUN.run, node=RUN.nodes, stamp=RUN.stamp)


def batches_of_class(wildcards):
    return finished_batches(
        checkpoints.plan.get(run=wildcards.run, node=wildcards.node, stamp=wildcards.stamp).output.plan
    )


def benchmarks(wildcards):
    if RUN.is_on_cluster:
        return expand(rules.class_measured.output, run=wildcards.run, node=RUN.nodes, stamp=RUN.stamp)
    return finished_batches(
        checkpoints.plan.get(run=wildcards.run, node=RUN.nodes[0], stamp=RUN.stamp).output.plan
    )


def references(wildcards):
    return batch_head(**wildcards).needs
