rule benchmark:
    """Times and verifies one job's rows. It takes all cores, or its node, so nothing runs beside it."""
    input:
        bundles=bundles_of_job,
    output:
        samples="results/{run}/state/jobs/{node}/{job}.csv",
    log:
        "results/{run}/logs/benchmark/{job}.{node}.log",
    wildcard_constraints:
        **WILDCARDS,
    conda:
        ENVIRONMENT
    threads: RUN.threads
    resources:
        **RUN.resources("benchmark"),
    params:
        folder=run_folder,
        nodes=node_class,
        setup=setup,
    message:
        "Benchmark {wildcards.job} on {wildcards.node}"
    shell:
        # The job's own BLAS gets one thread: idle ones would spin beside the worker's.
        "OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 {params.setup} "
        "{STEP}.benchmark {params.folder:q} {output.samples:q} 2>&1 | tee {log:q}"


rule class_measured:
    """Gives each node class a checkpoint of its own to wait for, so that a long queue holds up no other."""
    input:
        plan=rules.plan.output.plan,
        jobs=jobs_of_class,
    output:
        measured=touch("results/{run}/state/jobs/{node}/measured"),
    wildcard_constraints:
        **WILDCARDS,
    localrule: True
