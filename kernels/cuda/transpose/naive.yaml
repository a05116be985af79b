source: naive.cu
entry: transpose
op: transpose
dtypes: [uint32, int32, float32, float64, uint64, int64, uint8, int8, float16, bfloat16]
block: [32, 8]
grid: [(n / 32) * (m / 8) * batch]
args: [m, n, a, b, batch]
