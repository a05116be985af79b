rule inputs:
    """The seeded matrices of one case, as .npy files beside their hashes."""
    output:
        hashes="results/{run}/inputs/{data}/sha256.json",
    log:
        "results/{run}/logs/inputs/{data}.log",
    conda:
        ENVIRONMENT
    params:
        folder=run_folder,
        code=REFERENCE_CODE,
    message:
        "Inputs of {wildcards.data}"
    shell:
        "step inputs {params.folder:q} {output.hashes:q} 2>&1 | tee {log:q}"


rule reference:
    """The expected result of one case, from the CPU."""
    input:
        hashes=rules.inputs.output.hashes,
    output:
        listing="results/{run}/reference/{data}/reference.json",
    log:
        "results/{run}/logs/reference/{data}.log",
    conda:
        ENVIRONMENT
    threads: all_cores
    params:
        folder=run_folder,
        code=REFERENCE_CODE,
    message:
        "Reference of {wildcards.data}"
    shell:
        "step reference {params.folder:q} {output.listing:q} 2>&1 | tee {log:q}"


rule prepare:
    """Both of the above for many cases at once, since on a cluster each job waits in the queue."""
    output:
        done="results/{run}/state/bundles/{stamp}/{bundle}.done",
    log:
        "results/{run}/logs/prepare/{bundle}.{stamp}.log",
    conda:
        ENVIRONMENT
    resources:
        **RUN.resources("prepare"),
    params:
        folder=run_folder,
        setup=setup_line,
    message:
        "Inputs and references"
    shell:
        "MATMARK_SETUP={params.setup:q} step prepare {params.folder:q} {output.done:q} 2>&1 | tee {log:q}"
