source: uniform.glsl
op: gemm
dtypes: [float32]
macros: false
block: [8, 8]
grid: [n / 8, m / 8]
args: [m, k, n, a, b, c]
