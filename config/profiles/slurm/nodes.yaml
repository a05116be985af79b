# Your cluster. `sinfo -o "%P %G"` lists its partitions and GPU types, and docs/cluster.md the other keys.
account: null

# For inputs, references and the report.
cpu_nodes:
  partition: cpu

# One entry for each kind of node to measure.
node_classes:
  - name: gpu
    partition: gpu
    gpu: any # or a type, such as a100
    # setup: module load cuda
