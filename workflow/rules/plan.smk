checkpoint plan:
    """Finds the devices, and times each variant on small squares to see what is too slow to run."""
    input:
        renewed("plan"),
    output:
        plan="results/{run}/state/plans/{node}/plan.json",
    log:
        "results/{run}/logs/plan/{node}.log",
    wildcard_constraints:
        **WILDCARDS,
    retries: int(RUN.is_on_cluster)  # once, for a lost node: most of its errors would only come again
    conda:
        ENVIRONMENT
    threads: RUN.threads
    resources:
        **RUN.resources("plan"),
    params:
        folder=run_folder,
        nodes=node_class,
        setup=setup,
    message:
        "Planning for {wildcards.node}"
    shell:
        step("plan", "{params.folder:q} {output.plan:q}", before="{params.setup}", tee="tee")
