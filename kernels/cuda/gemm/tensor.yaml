source: tensor.cu
launcher: tensor.py
op: gemm
builds_on: warp_tiled
dtypes: [uint32, int32]
layouts: any
args: [alpha, beta]
engine: matrix
ceiling:
  - {when: STRASSEN == 2, unit: matrix_uint8, products: 7.65625}
  - {when: STRASSEN, unit: matrix_uint8, products: 8.75}
  - {unit: matrix_uint8, products: 10}
requires: [compute_capability >= 80, 0 <= STRASSEN <= 2]
# 0 leaves a choice to the launcher. WGMMA: 0 takes the mma.sync path on Hopper too.
params: {WGMMA: 1, BN: 0, CLUSTER: 0, SPLITS: 0, BAND: 16, STRASSEN: 0, SCRATCH_MIB: 0}
presets:
  - when: min(m, n, k) >= 5120
    params: {STRASSEN: 2, BAND: 8}
  - when: min(m, n, k) >= 3584
    params: {STRASSEN: 1}
tuning: {BN: [0, 128, 256], CLUSTER: [1, 2], SPLITS: [0, 1, 2], STRASSEN: [0, 1, 2]}
