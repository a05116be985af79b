source: cooperative.comp
launcher: cooperative.py
op: gemm
builds_on: warp_tiled
# It gives each tile of C to one group, however long k is. A few tiles leave most of a GPU idle.
pays_when: m * n > 256 * 256 or k < 2048 or element_bytes == 8 # for which no rung below divides k
dtypes: [uint32, int32, uint64, int64]
engine: matrix
ceiling: [{unit: matrix_uint8, products: 36, when: element_bytes == 8}, {unit: matrix_uint8, products: 10}]
features: [VK_KHR_cooperative_matrix]
params: {BM: 64, BN: 64, BK: 32, WM: 32, WN: 32, STAGES: 1, BAND: 16}
presets:
  - {when: is_cpu, params: {BM: 16, BN: 16, BK: 8, WM: 8, WN: 8}}
  # Twice as many sums must fit the registers, and twice as many bytes the shared memory.
  - {when: element_bytes == 8 and shared_bytes >= 49152, params: {WM: 16}}
  - {when: element_bytes == 8, params: {BM: 32, BN: 32, WM: 16}}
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
  - STAGES * (BM + BN) * (element_bytes * BK + 16) <= shared_bytes
  - k / BK + 16 < max_loop_iterations
