# config ── plan ── prepare ── benchmark ── tables ── report ── check
# docs/architecture.md shows the way through the code.

from snakemake.utils import min_version

min_version("9.0")


include: "workflow/rules/common.smk"
include: "workflow/rules/plan.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/benchmark.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        f"results/{RUN.run}/state/passed",


rule measure:
    input:
        f"results/{RUN.run}/summary.csv",


rule figures:
    input:
        expand("report/published/{name}/index.html", name=PUBLISHED),


onsuccess:
    RUN.print_summary(REPORTS / RUN.run)


onerror:
    RUN.print_summary(REPORTS / RUN.run)
