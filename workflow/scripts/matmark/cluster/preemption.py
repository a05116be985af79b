"""Having Snakemake retry a job that Slurm has pre-empted.

The executor plugin leaves such a job to Slurm, and waits for ever where Slurm does not requeue it. Under
--no-requeue it never does, so there the state is final, and is passed on as one that the plugin retries.
"""

from typing import Any


def treat_preempted_jobs_as_cancelled() -> None:
    import snakemake_executor_plugin_slurm as plugin

    query = plugin.query_job_status

    async def query_job_status(*arguments: Any) -> tuple[dict[str, str] | None, float | None]:
        states, duration_s = await query(*arguments)
        final = states and {job: state.replace("PREEMPTED", "CANCELLED") for job, state in states.items()}
        return final, duration_s

    plugin.query_job_status = query_job_status
