# For a job's own process: idle threads would spin beside its workers'.
ONE_BLAS_THREAD = "OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1"


rule qualify:
    """The suite of awkward cases for a GPU's built-in kernels. It times nothing, so it runs beside `prepare`."""
    output:
        verdicts="results/{run}/state/jobs/{node}/verdicts.json",
    log:
        "results/{run}/logs/qualify/{node}.log",
    wildcard_constraints:
        **WILDCARDS,
    localrule: True
    conda:
        ENVIRONMENT
    threads: 0  # the bundles share out all cores, and would leave it none
    params:
        folder=run_folder,
    message:
        "Awkward cases"
    shell:
        step("qualify", "{params.folder:q} {output.verdicts:q}", before=ONE_BLAS_THREAD)


rule benchmark:
    """Times and verifies one job's rows. It takes all cores, or its node, so nothing runs beside it."""
    input:
        renewed("benchmark"),
        bundles=bundles_of_job,
        verdicts=verdicts_of_job,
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
        step(
            "benchmark", "{params.folder:q} {output.samples:q}", before=f"{ONE_BLAS_THREAD} {{params.setup}}"
        )


rule class_measured:
    """Gives each node class a checkpoint of its own to wait for, so that a long queue holds up no other."""
    input:
        plan=rules.plan.output.plan,
        work=work_of_class,
    output:
        measured=touch("results/{run}/state/jobs/{node}/measured"),
    wildcard_constraints:
        **WILDCARDS,
    localrule: True


rule timings:
    """One experiment's samples on one device. Asked for alone, it has only those rows measured."""
    input:
        work_of_timings,
    output:
        samples=update("results/{run}/timings/{experiment}/{device}.csv"),  # `tables` writes them all
    log:
        "results/{run}/logs/timings/{experiment}.{device}.log",
    wildcard_constraints:
        **WILDCARDS,
    localrule: True
    conda:
        ENVIRONMENT
    params:
        folder=run_folder,
    message:
        "Timings of {wildcards.experiment} on {wildcards.device}"
    shell:
        step("timings", "{params.folder:q} {output.samples:q}")
