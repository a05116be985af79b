source: vectorized.c
entry: transpose
op: transpose_inplace
builds_on: tiled
dtypes: [uint32, int32, float32, float64, uint64, int64]
args: [n, a, batch]
params: {TILE: 128}
requires: [TILE % 4 == 0, TILE * element_bytes <= 1024]
tuning: {TILE: [32, 64, 128, 256]}
