source: naive.cu
entry: gemm
op: gemm
dtypes: [uint32, int32, float32, float64]
layouts: any
block: [8, 8]
grid: [m / 8, n / 8]
flat_grid: true
args: [m, n, k, alpha, a, b, beta, c]
