backend: opencl
library: clblast
op: gemm
dtypes: [float32, float64]
args: [alpha, beta]
layouts: any
