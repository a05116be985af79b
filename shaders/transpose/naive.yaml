source: naive.comp
op: transpose
dtypes: [uint32, int32, float32, float64]
block: [32]
grid: [m / 32]
flat_grid: true
args: [m, n, a, b]
requires:
  - n < max_loop_iterations
