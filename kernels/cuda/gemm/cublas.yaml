# At full precision. half/cublas.yaml is the same peer for 16-bit inputs.
backend: cuda
library: cublas
op: gemm
dtypes: [float32, float64]
layouts: any
args: [alpha, beta]
