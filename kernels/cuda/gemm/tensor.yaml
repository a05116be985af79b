source: tensor.cu
launcher: tensor.py
op: gemm
dtypes: [uint32, int32]
layouts: any
args: [alpha, beta]
engine: matrix
requires: [compute_capability >= 80]
# 0 leaves a choice to the launcher. WGMMA: 0 takes the mma.sync path on Hopper too.
params: {WGMMA: 1, BN: 0, CLUSTER: 0, SPLITS: 0, BAND: 16}
