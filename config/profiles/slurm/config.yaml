# Slurm. Your partitions, account and GPU types go in nodes.yaml, beside this file.
executor: slurm
jobs: 50
local-cores: 1
latency-wait: 60
show-failed-logs: true

# Snakemake retries a job that is cancelled, pre-empted or lost, with more time and memory.
retries: 3
slurm-no-requeue: true

# No shell gets to expand what is in the command.
slurm-pass-command-as-script: true

# For a cluster without accounting, where `sacct` fails:
# slurm-status-command: squeue
