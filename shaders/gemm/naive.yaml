source: naive.comp
op: gemm
dtypes: [uint32, int32, float32, float64]
block: [8, 8]
grid: [m / 8, n / 8]
flat_grid: true
args: [m, n, k, alpha, beta, a, b, c]
layouts: any
requires:
  - k < max_loop_iterations
