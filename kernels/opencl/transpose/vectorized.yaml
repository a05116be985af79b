source: vectorized.cl
entry: transpose
op: transpose
dtypes: [uint32, int32, float32, float64]
params: {TILE: 64, THREADS: 256, BAND: 256}
presets:
  - {when: is_cpu or max_block_threads < 256, params: {TILE: 32, THREADS: 128}}
  - {when: element_bytes == 8 or shared_bytes < 32768, params: {TILE: 32, THREADS: 128}}
tuning: {TILE: [32, 64], THREADS: [64, 128, 256, 512], BAND: [1, 8, 64]}
block: [THREADS]
grid: [n / TILE, m / TILE]
flat_grid: true
args: [m, n, a, b]
requires:
  - TILE % 4 == 0 and TILE * TILE * element_bytes % (16 * THREADS) == 0
  - TILE * (TILE + 1) * element_bytes <= shared_bytes
