backend: cuda
library: cupy
op: gemm
dtypes: [uint32, int32, float32, float64]
layouts: any
