source: [blas_style.cpp, dot.c]
entry: linear::add_product<ELEMENT, 1>
op: gemm
dtypes: [float64]
layouts: [ccc]
macros: false
params: {ELEMENT: double}
flags: [-Iinclude, -std=c++17]
reads_c: true
args: [m, n, k, a, lda, b, ldb, c, ldc]
