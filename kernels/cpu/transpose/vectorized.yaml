source: vectorized.c
entry: transpose
op: transpose
dtypes: [uint32, int32, float32, float64]
args: [m, n, a, b]
params: {TILE: 128}
requires: [TILE % 4 == 0, TILE * element_bytes <= 1024]
tuning: {TILE: [32, 64, 128, 256]}
