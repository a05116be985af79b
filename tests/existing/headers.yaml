source: headers.glsl
op: gemm
dtypes: [float32]
macros: false
block: [8, 8]
grid: [n / 8, m / 8]
header: [rows, columns]
args: [a, b, c]
