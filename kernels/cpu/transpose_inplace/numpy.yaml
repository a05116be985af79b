backend: cpu
library: numpy
label: NumPy
op: transpose_inplace
dtypes: [uint32, int32, float16, bfloat16, float32, float64]
