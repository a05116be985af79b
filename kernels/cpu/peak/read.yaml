source: read.c
entry: sum_rows
op: read
dtypes: [uint32]
params: {ROWS: 4}
args: [m, n, a, b]
requires: [m % ROWS == 0]
