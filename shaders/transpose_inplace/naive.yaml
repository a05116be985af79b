source: naive.comp
op: transpose_inplace
dtypes: [uint32, int32, float32, float64]
block: [32]
grid: [n / 32]
flat_grid: true
args: [n, a]
requires:
  - n < max_loop_iterations
