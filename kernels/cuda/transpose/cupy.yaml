backend: cuda
library: cupy
label: CuPy
pays_when: false  # any other peer is faster
op: transpose
dtypes: [uint32, int32, float32, float64]
