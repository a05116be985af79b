backend: cuda
library: cublaslt
label: cuBLASLt
op: gemm
dtypes: [float16, bfloat16]
layouts: any
args: [alpha, beta, batch]
accuracy: half
engine: matrix
