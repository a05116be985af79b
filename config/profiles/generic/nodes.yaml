# Your cluster. A `partition` is a queue. docs/cluster.md lists the other keys.
account: null

# For inputs, references and the report.
cpu_nodes:
  partition: cpu

# One entry for each kind of node to measure.
node_classes:
  - name: gpu
    partition: gpu
    gpu: any
    # setup: module load cuda
