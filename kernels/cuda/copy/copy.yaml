source: copy.cu
entry: copy
library: copy
op: copy
dtypes: [uint32, int32, float16, bfloat16, float32, float64, uint64, int64, uint8, int8]
block: [256]
grid: [m * n * element_bytes / 4096]
args: [m, n, a, b]
