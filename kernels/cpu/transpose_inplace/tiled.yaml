source: tiled.c
entry: transpose
op: transpose_inplace
builds_on: naive
dtypes: [uint32, int32, float16, bfloat16, float32, float64]
args: [n, a]
params: {TILE: 16}
tuning: {TILE: [8, 16, 32, 64]}
