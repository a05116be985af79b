source: vector.cu
entry: peak
op: peak
dtypes: [uint32, float32, float64]
layouts: [rcr]
params: {TM: 4, TN: 8, UNROLLED: 8, THREADS: 128}
presets:
  - {when: element_bytes == 8, params: {TM: 2, UNROLLED: 16}}
block: [THREADS]
grid: [m * n / (TM * TN * THREADS)]
args: [n, k, alpha, a, b, c]
requires: [k == 1, m % TM == 0 and n % (32 * TN) == 0 and m * n % (TM * TN * THREADS) == 0]
