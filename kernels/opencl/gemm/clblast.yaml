backend: opencl
library: clblast
label: CLBlast
op: gemm
dtypes: [float32, float64]
args: [alpha, beta, batch]
layouts: any
