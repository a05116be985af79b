source: tiled.c
entry: transpose
op: transpose_inplace
builds_on: naive
dtypes: [uint32, int32, float16, bfloat16, float32, float64, uint64, int64, uint8, int8]
args: [n, a, batch]
params: {TILE: 16}
tuning: {TILE: [8, 16, 32, 64]}
