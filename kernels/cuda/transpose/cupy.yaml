backend: cuda
library: cupy
label: CuPy
pays_when: false  # any other peer is faster
op: transpose
dtypes: [uint8, int8, uint32, int32, uint64, int64, float16, float32, float64]
args: [batch]
