# config ── plan ── prepare, qualify ── benchmark ── tables ── report ── check
# docs/workflow.md describes the rules and their files, and docs/architecture.md the code.

from snakemake.utils import min_version

min_version("9.20")


include: "workflow/rules/common.smk"
include: "workflow/rules/plan.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/benchmark.smk"
include: "workflow/rules/report.smk"


rule all:
    name:
        TARGET_NAME
    input:
        f"results/{RUN.run}/state/passed",


rule measure:
    input:
        f"results/{RUN.run}/summary.csv",


rule figures:
    input:
        expand("report/published/{name}/index.html", name=PUBLISHED),


if IS_WHOLE_WORKFLOW:

    onsuccess:
        RUN.terminal.close()

    onerror:
        RUN.terminal.close()
