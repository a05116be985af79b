source: tiled.cl
entry: transpose
op: transpose_inplace
builds_on: naive
dtypes: [uint32, int32, float32, float64, uint64, int64, uint8, int8]
params: {TILE: 32, ROWS: 8}
presets:
  - {when: max_block_threads < 256 or shared_bytes < 2112 * element_bytes, params: {TILE: 16, ROWS: 4}}
tuning: {TILE: [16, 32, 64], ROWS: [2, 4, 8, 16]}
block: [TILE, "min(ROWS, TILE)"]
grid: [n / TILE // 2 + 1, n / TILE, batch]
flat_grid: true
args: [n, a, batch]
requires:
  - TILE % min(ROWS, TILE) == 0
  - 2 * TILE * (TILE + 1) * element_bytes <= shared_bytes
