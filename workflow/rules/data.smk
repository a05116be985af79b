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
