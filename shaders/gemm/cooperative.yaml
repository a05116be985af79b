source: cooperative.comp
launcher: cooperative.py
op: gemm
builds_on: warp_tiled
# It gives each tile of C to one group, however long k is. A few tiles leave most of a GPU idle.
pays_when: m * n > 256 * 256 or k < 2048
dtypes: [uint32, int32]
engine: matrix
ceiling: [{unit: matrix_uint8, products: 10}]
features: [VK_KHR_cooperative_matrix]
params: {BM: 64, BN: 64, BK: 32, WM: 32, WN: 32, STAGES: 1, BAND: 16}
presets:
  - {when: is_cpu, params: {BM: 16, BN: 16, BK: 8, WM: 8, WN: 8}}
tuning:
  BM: [64, 128]
  BN: [64, 128]
  WM: [16, 32]
  WN: [16, 32]
  STAGES: [1, 2]
args: [alpha, beta]
layouts: any
requires:
  - BM % WM == 0 and BN % WN == 0
  - STAGES * (BM + BN) * (4 * BK + 16) <= shared_bytes
  - k / BK + 16 < max_loop_iterations
