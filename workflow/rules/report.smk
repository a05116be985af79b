rule tables:
    """Collects every row and sample, and the manifest."""
    input:
        renewed("tables"),
        plans=of_each_class(rules.plan.output),
        measured=of_each_class(rules.class_measured.output),
    output:
        summary=report("results/{run}/summary.csv", category="Results"),
        timings="results/{run}/timings.csv",
        ceilings="results/{run}/ceilings.csv",
        error_maps="results/{run}/error_maps.json",
        manifest=report("results/{run}/manifest.json", category="Results"),
    log:
        "results/{run}/logs/tables.log",
    wildcard_constraints:
        **WILDCARDS,
    localrule: True
    conda:
        ENVIRONMENT
    params:
        folder=run_folder,
    message:
        "Tables"
    shell:
        step("tables", "{params.folder:q} {output:q}")


rule report:
    """The figures and the page."""
    input:
        renewed("report"),
        rules.tables.output,
    output:
        page=report("report/{run}/index.html", category="Report"),
        # Snakemake empties a folder that is an output, and figures/ may hold files of the user's.
        copies=report(
            directory("report/{run}/.figures"),
            patterns=["{figure}.svg"],
            category="Figures",
            subcategory="{run}",
        ),
    log:
        "results/{run}/logs/report.log",
    wildcard_constraints:
        **WILDCARDS,
    conda:
        ENVIRONMENT
    threads: RUN.threads
    resources:
        **RUN.resources("report"),
    params:
        nodes=node_class,
        setup=setup,
        tables=run_folder,
        folder=subpath(output.page, parent=True),
        code=REPORT_CODE,
    message:
        "Report {output.page}"
    shell:
        step(
            "report",
            "{params.tables:q} {params.folder:q} --receipt --processes {threads} --copy-figures {output.copies:q}",
            before="{params.setup}",
        )


use rule report as published_report with:
    input:
        renewed("report"),
        summary="results/published/{name}/summary.csv",
        manifest="results/published/{name}/manifest.json",
    output:
        page=report("report/published/{name}/index.html", category="Published"),
        copies=report(
            directory("report/published/{name}/.figures"),
            patterns=["{figure}.svg"],
            category="Published",
            subcategory="{name}",
        ),
    log:
        "report/published/{name}.log",
    localrule: True
    params:
        nodes={},
        setup="",
        tables=subpath(input.summary, parent=True),
        folder=subpath(output.page, parent=True),
        code=REPORT_CODE,


rule check:
    """Fails the run if a row has failed, but only once the report is there."""
    input:
        summary=rules.tables.output.summary,
        page=rules.report.output.page,
    output:
        passed="results/{run}/state/passed",
    log:
        "results/{run}/logs/check.log",
    wildcard_constraints:
        **WILDCARDS,
    retries: 0
    localrule: True
    conda:
        ENVIRONMENT
    message:
        "Check"
    shell:
        step("check", "{input.summary:q} {output.passed:q}")
