backend: cpu
library: numpy
label: NumPy
op: transpose
dtypes: [uint8, int8, uint32, int32, uint64, int64, float16, bfloat16, float32, float64]
args: [batch]
