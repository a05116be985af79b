source: tiled.cu
entry: transpose
op: transpose_inplace
builds_on: naive
dtypes: [uint32, int32, float32, float64, uint64, int64, uint8, int8, float16, bfloat16]
params: {TILE: 32}
tuning: {TILE: [8, 16, 32]}
block: [TILE, TILE / 4]
grid: [(n / TILE) * (n / TILE + 1) / 2 * batch]
args: [n, a, batch]
