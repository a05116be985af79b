source: vector.c
entry: peak
op: peak
dtypes: [uint32, float32, float64]
layouts: [rcr]
args: [m, n, alpha, a, b, c]
requires: [k == 1, m % 6 == 0 and n % 64 == 0]
