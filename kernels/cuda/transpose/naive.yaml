source: naive.cu
entry: transpose
op: transpose
dtypes: [uint32, int32, float32, float64]
block: [32, 8]
grid: [(n / 32) * (m / 8)]
args: [m, n, a, b]
