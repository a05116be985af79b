# config ── plan ── inputs ── reference ── benchmark ── tables ── report ── check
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
        plans,
        f"results/{RUN.run}/state/passed",


rule measure:
    input:
        plans,
        f"results/{RUN.run}/summary.csv",


rule figures:
    input:
        expand("report/published/{name}/index.html", name=PUBLISHED),


onstart:
    with refusing_bad_input():
        RUN.start()


onsuccess:
    RUN.print_summary()


onerror:
    RUN.print_summary()
