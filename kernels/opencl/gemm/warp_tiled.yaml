source: warp_tiled.cl
launcher: warp_tiled.py
op: gemm
dtypes: [uint32, int32, float32]
params: {BM: 128, BN: 128, BK: 16, TM: 8, TN: 16, LANES_M: 8, LANES_N: 4, BAND: 8}
presets:
  - when: is_cpu or max_block_threads < 128
    params: {BM: 32, BN: 32, BK: 4, TM: 8, TN: 4, LANES_M: 4, LANES_N: 8}
  - when: m * n < 3000000 or shared_bytes < 49152 # too few large tiles to fill a GPU, or no room for them
    params: {BM: 64, BN: 64, BK: 16, TM: 8, TN: 4, LANES_M: 4, LANES_N: 8}
tuning:
  BM: [64, 128, 256]
  BN: [64, 128, 256]
  BK: [8, 16]
  TM: [4, 8, 16]
  TN: [4, 8, 16]
args: [alpha, beta]
layouts: any
requires:
  - TM % 4 == 0 and TN % 4 == 0 and BK % 2 == 0 and TM * TN <= 128
  - BM % (LANES_M * TM) == 0 and BN % (LANES_N * TN) == 0
  - BK * TM * TN % (4 * BM) == 0 and BK * TM * TN % (4 * BN) == 0
  - 8 * BK * (BM + BN) <= shared_bytes
