source: wide_loads.cu
entry: gemm
op: gemm
since: "0.2"
builds_on: thread_tiled
dtypes: [uint32, int32, float32, float64, uint64, int64]
layouts: any
params: {BM: 128, BN: 128, BK: 16, TM: 8, TN: 8, BLOCKS_PER_SM: 2}
presets:
  - when: element_bytes == 8
    params: {BK: 8, BLOCKS_PER_SM: 1}
  - when: (m / 128) * (n / 128) * batch < compute_units or max(m, n) <= 64
    params: {BM: 64, BN: 64, TM: 4, TN: 4}
tuning: {BM: [64, 128], BN: [64, 128], BK: [8, 16], TM: [4, 8], TN: [4, 8], BLOCKS_PER_SM: [1, 2]}
requires:
  - (BM / TM) * (BN / TN) * 4 <= min(BM, BN) * BK
  - BK * (BM + BN + 8) * element_bytes <= 49152
block: [(BM / TM) * (BN / TN)]
grid: [n / BN, m / BM, batch]
flat_grid: true
args: [m, n, k, alpha, a, b, beta, c, batch]
