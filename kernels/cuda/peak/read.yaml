source: read.cu
entry: sum_rows
op: read
dtypes: [uint32]
params: {THREADS: 256, LOADS: 8}
block: [THREADS]
grid: [m]
args: [n, a, b]
requires: [n % (4 * LOADS * THREADS) == 0]
