source: tensor_double.cu
launcher: tensor_double.py
op: gemm
since: "0.2"
builds_on: register_tiled
pays_when: compute_capability % 10 == 0 and compute_capability < 120  # the others' tensor cores add no speed in float64
dtypes: [float64]
layouts: any
args: [alpha, beta]
large_operands: true
engine: matrix
requires: [compute_capability >= 80]
# 0 leaves a choice to the launcher. WIDE_MMA: 0 takes the instruction of 8.x on Hopper too.
params: {WIDE_MMA: 1, BM: 0, BN: 0, SPLITS: 0, BAND: 8}
tuning: {BM: [0, 64, 128], BN: [0, 64, 128], SPLITS: [0, 1, 2]}
