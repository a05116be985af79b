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
    priority: RUN.priority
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
        step("prepare", "{params.folder:q} {output.cases:q}", before="{params.setup}")


# A job for each matrix would cost more than a small case does. So these two rules only lead from a matrix's
# name to its bundle's job, and `update` keeps Snakemake from deleting what that job has written.
rule inputs:
    """A, B or C of one case."""
    input:
        bundle_of_matrix,
    output:
        matrix=update("results/{run}/inputs/{case}/{operand}.npy"),
    wildcard_constraints:
        **WILDCARDS,
    localrule: True


rule reference:
    """The expected result of one case."""
    input:
        bundle_of_matrix,
    output:
        matrix=update("results/{run}/reference/{case}/expected.npy"),
    wildcard_constraints:
        **WILDCARDS,
    localrule: True
