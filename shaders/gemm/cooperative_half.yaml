source: cooperative_half.comp
launcher: cooperative_half.py
op: gemm
builds_on: warp_tiled
# It gives each tile of C to one group, however long k is. A few tiles leave most of a GPU idle.
pays_when: m * n > 256 * 256 or k < 2048
dtypes: [float16]
engine: matrix
accuracy: half
features: [VK_KHR_cooperative_matrix]
params: {BM: 128, BN: 128, BK: 32, WM: 64, WN: 64, STAGES: 1, BAND: 8, DIRECT: 0, SLAB: 32, AHEAD: 1}
presets:
  - {when: is_cpu, params: {BM: 32, BN: 32, BK: 8, WM: 16, WN: 16, SLAB: 16}}
  - {when: has_matrix_fragments and m * n >= 3000000, params: {DIRECT: 1, BAND: 16}}
tuning:
  BM: [64, 128, 256]
  BN: [64, 128]
  BK: [32, 64]
  WM: [32, 64]
  WN: [32, 64]
  STAGES: [1, 2]
  DIRECT: [0, 1]
  SLAB: [32, 64, 128]
  AHEAD: [0, 1]
args: [alpha, beta]
layouts: any
requires:
  - BM % WM == 0 and BN % WN == 0
  - STAGES * (BM + BN) * (2 * BK + 16) <= shared_bytes
  - k / BK + 16 < max_loop_iterations
