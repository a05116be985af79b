source: constants.glsl
op: gemm
dtypes: [float32]
macros: false
specialization: {0: m, 1: n, 2: k, 3: alpha, 4: 1}
block: [8, 4]
grid: [n / 8, m / 4]
args: [a, b, c]
