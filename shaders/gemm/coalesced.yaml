source: coalesced.comp
op: gemm
builds_on: naive
dtypes: [uint32, int32, float32, float64]
params: {COLUMNS: 32, ROWS: 8}
presets:
  - {when: max_block_threads < 256, params: {ROWS: 2}}
tuning: {COLUMNS: [16, 32, 64], ROWS: [2, 4, 8, 16]}
block: [COLUMNS, ROWS]
grid: [n / COLUMNS, m / ROWS]
flat_grid: true
args: [m, n, k, alpha, beta, a, b, c]
layouts: any
requires:
  - k < max_loop_iterations
