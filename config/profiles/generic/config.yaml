# PBS Pro, LSF or SGE, whichever is on PATH. Your queues, account and GPU types go in nodes.yaml.
executor: cluster-generic
jobs: 50
local-cores: 1
latency-wait: 60
show-failed-logs: true

# Snakemake retries a job that is cancelled, pre-empted or lost, with more time and memory.
retries: 3

# The Snakefile sets MATMARK_PYTHON.
cluster-generic-submit-cmd: '"$MATMARK_PYTHON" -P -m matmark.cluster.generic submit'
cluster-generic-status-cmd: '"$MATMARK_PYTHON" -P -m matmark.cluster.generic status'
cluster-generic-cancel-cmd: cancel.sh
max-status-checks-per-second: 1
seconds-between-status-checks: 30
