# geam multiplies by one, so it takes no integers, and need not keep a NaN's payload.
backend: cuda
library: cublas
label: cuBLAS
op: transpose
dtypes: [float32, float64]
