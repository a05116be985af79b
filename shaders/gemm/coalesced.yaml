source: coalesced.comp
op: gemm
builds_on: naive
dtypes: [uint32, int32, float32, float64, uint64, int64, uint8, int8, {a: uint8, b: uint32}, {a: uint32, b: uint8}]
params: {COLUMNS: 32, ROWS: 8}
presets:
  - {when: max_block_threads < 256, params: {ROWS: 2}}
tuning: {COLUMNS: [16, 32, 64], ROWS: [2, 4, 8, 16]}
block: [COLUMNS, ROWS]
grid: [n / COLUMNS, m / ROWS, batch]
flat_grid: true
args: [m, n, k, alpha, beta, a, b, c, batch, modulus]
layouts: any
requires:
  - k + 260 * (modulus > 0) < max_loop_iterations # reducing a sum is a loop too
