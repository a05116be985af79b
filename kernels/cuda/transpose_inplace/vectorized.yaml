source: vectorized.cu
entry: transpose
op: transpose_inplace
builds_on: tiled
dtypes: [uint32, int32, float32, float64, uint64, int64]
params: {TILE: 64, THREADS: 256}
presets:
  - when: element_bytes == 8
    params: {TILE: 32}
tuning: {TILE: [32, 64], THREADS: [64, 128, 256]}
requires:
  - THREADS * 256 <= TILE * TILE * element_bytes * element_bytes
  - 2 * TILE * TILE * element_bytes <= 49152
block: [THREADS]
grid: [(n / TILE) * (n / TILE + 1) / 2 * batch]
args: [n, a, batch]
