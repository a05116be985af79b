backend: cuda
library: cupy
op: transpose
dtypes: [uint32, int32, float32, float64]
