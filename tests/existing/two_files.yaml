source: [steps.cl, two_files.cl]
entry: product
op: gemm
dtypes: [float32]
params: {ELEMENT: float}
flags: [-DELEMENT_BYTES=4]
block: [8, 8]
grid: [n / 8, m / 8]
args: [m, n, k, a, k * 4, b, ldb * 4, c, n]
