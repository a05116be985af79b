rule benchmark:
    """Times and verifies one batch of rows. It takes all cores, or its node, so nothing runs beside it."""
    input:
        references=references,
    output:
        done="results/{run}/state/plans/{node}/{stamp}/{batch}.done",
    log:
        "results/{run}/logs/benchmark/{batch}.{node}.{stamp}.log",
    conda:
        ENVIRONMENT
    threads: all_cores
    resources:
        **RUN.resources("benchmark"),
    params:
        folder=run_folder,
        setup=setup_line,
    message:
        "Benchmark {wildcards.batch} on {wildcards.node}"
    shell:
        # The job's own BLAS gets one thread: idle ones would spin beside the worker's.
        "OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MATMARK_SETUP={params.setup:q} "
        "step benchmark {params.folder:q} {output.done:q} 2>&1 | tee {log:q}"


rule class_measured:
    """Gives each node class a checkpoint of its own to wait for, so that a long queue holds up no other."""
    input:
        batches=batches_of_class,
    output:
        done=touch("results/{run}/state/plans/{node}/{stamp}/measured"),
    localrule: True
