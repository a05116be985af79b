source: program.cu
entry: product<T, BM>
op: gemm
dtypes: [float32]
macros: false
reads_c: true
params: {BM: 16, THREADS: BM * BM}
block: [THREADS]
grid: [n / BM, m / BM]
args: [m, n, k, alpha, a, b, beta, c]
