source: naive.cu
entry: transpose
op: transpose_inplace
dtypes: [uint32, int32, float32, float64, uint64, int64, uint8, int8, float16, bfloat16]
block: [32]
grid: [n / 32 * batch]
args: [n, a, batch]
