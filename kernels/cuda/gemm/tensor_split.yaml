source: tensor_split.cu
launcher: tensor_split.py
op: gemm
builds_on: warp_tiled
dtypes: [float32]
layouts: any
args: [alpha, beta]
engine: matrix
ceiling: [{unit: matrix_float16, products: 3}]
requires: [compute_capability >= 80]
# 0 leaves a choice to the launcher. WGMMA: 0 takes the mma.sync path on Hopper too.
params: {WGMMA: 1, BN: 0, CLUSTER: 0, BAND: 16}
tuning: {BN: [64, 128], CLUSTER: [1, 2], BAND: [8, 16]}
