source: naive.c
entry: gemm
op: gemm
dtypes: [uint32, int32, float16, bfloat16, float32, float64]
layouts: any
args: [m, n, k, alpha, beta, a, b, c]
single_thread_too: true
