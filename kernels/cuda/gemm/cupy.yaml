backend: cuda
library: cupy
label: CuPy
pays_when: false  # any other peer is faster
op: gemm
dtypes: [uint32, int32, uint64, int64, float32, float64]
layouts: any
ceiling: [{when: element_bytes == 8 and not is_integer and compute_capability >= 80, unit: matrix_float64}]
args: [batch]
