# uint32 stands for bytes.
source: matrix.c
entry: peak
op: peak
dtypes: [uint32]
engine: matrix
features: [amx]
layouts: [rcr]
args: [m, n, k, alpha, a, b, c]
requires: [m % 32 == 0 and n % 32 == 0 and k % 64 == 0]
