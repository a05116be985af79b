source: naive.c
entry: transpose
op: transpose
dtypes: [uint32, int32, float16, bfloat16, float32, float64, uint64, int64, uint8, int8]
args: [m, n, a, b, batch]
