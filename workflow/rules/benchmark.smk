rule benchmark:
    """Times and verifies one experiment on one device. It takes all cores, so nothing runs beside it."""
    input:
        references=references,
    output:
        done="results/{run}/state/plans/{node}/{stamp}/{batch}.done",
    log:
        "results/{run}/logs/benchmark/{batch}.{node}.{stamp}.log",
    conda:
        ENVIRONMENT
    threads: all_cores
    params:
        folder=run_folder,
    message:
        "Benchmark {wildcards.batch}"
    shell:
        # The job's own BLAS gets one thread: idle ones would spin beside the worker's.
        "OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 "
        "step benchmark {params.folder:q} {output.done:q} 2>&1 | tee {log:q}"
