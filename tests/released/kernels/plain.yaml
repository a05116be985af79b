source: plain.c
entry: gemm
op: gemm
dtypes: [float32, int32]
args: [m, n, k, alpha, a, b, beta, c]
params: {batch: 4}
presets: [{when: is_cpu and element_bytes == 4, params: {batch: 8}}]
tuning: {batch: [4, 8, 16]}
requires: [batch >= 4]
features: [subnormals]
layouts: any
engine: vector
ceiling: [{when: k < 32, unit: none}, {unit: vector_float32, products: 1}]
memory: device
single_thread_too: true
