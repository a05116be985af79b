source: coalesced.cu
entry: gemm
op: gemm
builds_on: naive
dtypes: [uint32, int32, float32, float64]
layouts: any
block: [32, 8]
grid: [n / 32, m / 8]
flat_grid: true
args: [m, n, k, alpha, a, b, beta, c]
