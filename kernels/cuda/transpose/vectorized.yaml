source: vectorized.cu
entry: transpose
op: transpose
builds_on: tiled
dtypes: [uint32, int32, float32, float64]
params: {TILE: 64, THREADS: 256}
tuning: {TILE: [32, 64], THREADS: [64, 128, 256]}
requires: [THREADS * 256 <= TILE * TILE * element_bytes * element_bytes]
block: [THREADS]
grid: [(n / TILE) * (m / TILE)]
args: [m, n, a, b]
