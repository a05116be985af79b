source: vectorized.cl
entry: transpose
op: transpose
builds_on: tiled
dtypes: [uint32, int32, float32, float64, uint64, int64]
params: {TILE: 64, THREADS: 256, BAND: 256}
presets:
  - when: is_cpu or element_bytes == 8 or max_block_threads < 256 or shared_bytes < 32768
    params: {TILE: 32, THREADS: 64}
tuning: {TILE: [32, 64], THREADS: [64, 128, 256, 512], BAND: [1, 16, 256]}
block: [THREADS]
grid: [n / TILE, m / TILE, batch]
flat_grid: true
args: [m, n, a, b, batch]
requires:
  - TILE % 4 == 0 and TILE * TILE * element_bytes % (16 * THREADS) == 0
  - TILE * (TILE + 1) * element_bytes <= shared_bytes
