source: program.cu
entry: run_product
op: gemm
dtypes: [float32]
macros: false
args: [m, n, k, a, b, c]
