backend: cuda
library: cupy
op: transpose_inplace
dtypes: [uint32, int32, float32, float64]
