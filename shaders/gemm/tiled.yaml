source: tiled.comp
op: gemm
builds_on: coalesced
dtypes: [uint32, int32, float32, float64, uint64, int64, uint8, int8, {a: uint8, b: uint32}, {a: uint32, b: uint8}]
params: {TILE: 32}
presets:
  - {when: max_block_threads < 256, params: {TILE: 8}}
  - {when: "max_block_threads < 1024 or shared_bytes < 2112 * max(element_bytes, 4)", params: {TILE: 16}}
tuning: {TILE: [4, 8, 16, 32]}
block: [TILE, TILE]
grid: [n / TILE, m / TILE, batch]
flat_grid: true
args: [m, n, k, alpha, beta, a, b, c, batch, modulus]
layouts: any
requires:
  - 2 * TILE * (TILE + 1) * max(element_bytes, 4) <= shared_bytes
  - k / TILE + 260 * (modulus > 0) < max_loop_iterations # reducing a sum is a loop too
