source: tiled.c
entry: transpose
op: transpose
builds_on: naive
dtypes: [uint32, int32, float16, bfloat16, float32, float64]
args: [m, n, a, b]
params: {TILE: 16}
tuning: {TILE: [8, 16, 32, 64]}
