source: tensor_split.cu
launcher: tensor_split.py
op: gemm
builds_on: tensor_parts
# What it saves on the products must repay packing A and B, finishing C and three more launches. Without
# tensor_parts it saves more, but only on data-centre GPUs: the others' tensor cores are too slow for three products.
pays_when: >-
  (compute_capability == 90 and m * n * k > 420 * (m + n) * k + 150 * m * n + 1400000000)
  or ((compute_capability == 80 or compute_capability // 10 == 10)
  and m * n * k > 130 * (m + n) * k + 40 * m * n + 200000000)
dtypes: [float32]
layouts: any
args: [alpha, beta]
engine: matrix
ceiling: [{unit: matrix_float16, products: 3}]
requires: [compute_capability >= 80]
# 0 leaves a choice to the launcher. WGMMA: 0 takes the mma.sync path on Hopper too.
params: {WGMMA: 1, BN: 0, CLUSTER: 0, BAND: 16}
tuning: {BN: [64, 128], CLUSTER: [1, 2], BAND: [8, 16]}
