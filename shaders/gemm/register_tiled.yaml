source: register_tiled.comp
op: gemm
builds_on: tiled
dtypes: [uint32, int32, float32, float64, uint64, int64, uint8, int8, {a: uint8, b: uint32}, {a: uint32, b: uint8}]
params: {BM: 128, BN: 128, BK: 16, TM: 8, TN: 8}
presets:
  - when: modulus > 0 or batch > 1 and max(m, n) <= 32 # a sum takes three words, or a larger tile would be empty
    params: {BM: 32, BN: 32, BK: 8, TM: 4, TN: 4}
  - {when: is_cpu or max_block_threads < 256, params: {BM: 32, BN: 64, BK: 8, TM: 8, TN: 4}}
  - when: element_bytes == 8 or shared_bytes < 32768 or m * n <= 1048576
    params: {BM: 64, BN: 64, BK: 8, TM: 4, TN: 4}
tuning: {BM: [32, 64, 128], BN: [64, 128], BK: [8, 16], TM: [4, 8], TN: [4, 8]}
block: [BN / TN, BM / TM]
grid: [n / BN, m / BM, batch]
flat_grid: true
args: [m, n, k, alpha, beta, a, b, c, batch, modulus]
layouts: any
requires:
  - BM % TM == 0 and BN % TN == 0
  - BK * TM * TN % BM == 0 and BK * TM * TN % BN == 0
  - BK * (BM + BN + 8) * max(element_bytes, 4) <= shared_bytes
  - k / BK + 260 * TM * TN * (modulus > 0) < max_loop_iterations # reducing a sum is a loop too
