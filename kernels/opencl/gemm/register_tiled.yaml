source: register_tiled.cl
entry: gemm
op: gemm
builds_on: tiled
dtypes: [uint32, int32, float32, float64]
params: {BM: 128, BN: 128, BK: 8, TM: 8, TN: 8}
presets:
  - {when: is_cpu or max_block_threads < 256, params: {BM: 32, BN: 64, BK: 8, TM: 8, TN: 4}}
  - when: element_bytes == 8 or shared_bytes < 32768 or m * n <= 1048576
    params: {BM: 64, BN: 64, BK: 8, TM: 4, TN: 4}
tuning: {BM: [32, 64, 128], BN: [64, 128], BK: [8, 16], TM: [4, 8], TN: [4, 8]}
block: [BN / TN, BM / TM]
grid: [n / BN, m / BM]
flat_grid: true
args: [m, n, k, alpha, beta, a, b, c]
layouts: any
requires:
  - BM % TM == 0 and BN % TN == 0
  - BK * TM * TN % BM == 0 and BK * TM * TN % BN == 0
  - BK * (BM + BN + 8) * element_bytes <= shared_bytes
