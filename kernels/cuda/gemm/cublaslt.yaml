# At full precision. half/cublaslt.yaml is the same peer for 16-bit inputs.
backend: cuda
library: cublaslt
label: cuBLASLt
op: gemm
since: "0.2"
dtypes: [float32, float64]
layouts: any
args: [alpha, beta, batch]
ceiling: [{when: element_bytes == 8 and compute_capability >= 80, unit: matrix_float64}]
