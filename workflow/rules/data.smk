rule prepare:
    """The inputs of a bundle of cases and their references from the CPU, as .npy files."""
    input:
        renewed("prepare"),
    output:
        cases="results/{run}/state/bundles/{bundle}.txt",
    log:
        "results/{run}/logs/prepare/{bundle}.log",
    wildcard_constraints:
        **WILDCARDS,
    conda:
        ENVIRONMENT
    threads: RUN.threads
    resources:
        **RUN.resources("prepare"),
    params:
        folder=run_folder,
        nodes=node_class,
        setup=setup,
    message:
        "Inputs and references of {wildcards.bundle}"
    shell:
        "{params.setup} {STEP}.prepare {params.folder:q} {output.cases:q} 2>&1 | tee {log:q}"
