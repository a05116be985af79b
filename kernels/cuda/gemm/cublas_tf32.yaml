backend: cuda
library: cublas_tf32
label: cuBLAS TF32
op: gemm
dtypes: [float32]
layouts: any
args: [alpha, beta, batch]
features: [tf32]
accuracy: tf32
engine: matrix
