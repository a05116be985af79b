source: naive.cl
entry: transpose
op: transpose_inplace
dtypes: [uint32, int32, float32, float64, uint64, int64, uint8, int8]
block: [32]
grid: [n / 32, batch]
flat_grid: true
args: [n, a, batch]
