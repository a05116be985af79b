source: tiled.c
entry: gemm
op: gemm
builds_on: naive
dtypes: [uint32, int32, float16, bfloat16, float32, float64, uint64, int64, uint8, int8, {a: uint8, b: uint32}, {a: uint32, b: uint8}]
layouts: any
args: [m, n, k, alpha, beta, a, b, c, batch, modulus]
params: {TILE: 32}
tuning: {TILE: [16, 32, 64]}
