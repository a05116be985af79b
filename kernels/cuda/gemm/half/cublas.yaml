backend: cuda
library: cublas
op: gemm
dtypes: [float16, bfloat16]
layouts: any
args: [alpha, beta]
accuracy: half
engine: matrix
