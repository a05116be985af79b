source: naive.cu
entry: transpose
op: transpose_inplace
dtypes: [uint32, int32, float32, float64]
block: [32]
grid: [n / 32]
args: [n, a]
