source: tiled.c
entry: gemm
op: gemm
builds_on: naive
dtypes: [uint32, int32, float16, bfloat16, float32, float64]
layouts: any
args: [m, n, k, alpha, beta, a, b, c]
params: {TILE: 32}
tuning: {TILE: [16, 32, 64]}
