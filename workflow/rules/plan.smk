checkpoint plan:
    """Finds the devices, and times each variant on small squares to see what is too slow to run."""
    output:
        plan=PLAN,
    log:
        "results/{run}/logs/plan/{node}.{stamp}.log",
    retries: int(RUN.is_on_cluster)  # once, for a lost node: most of its errors would only come again
    conda:
        ENVIRONMENT
    threads: all_cores
    resources:
        **RUN.resources("plan"),
    params:
        folder=run_folder,
        setup=setup_line,
    message:
        "Planning for {wildcards.node}"
    shell:
        "MATMARK_SETUP={params.setup:q} step plan {params.folder:q} {output.plan:q} 2>&1 | tee {log:q}"
