backend: cuda
library: cublaslt
label: cuBLASLt
op: gemm
since: "0.2"
dtypes: [float16, bfloat16]
layouts: any
args: [alpha, beta, batch]
accuracy: half
engine: matrix
