source: two_steps.c
launcher: two_steps.py
op: gemm
dtypes: [uint32]
params: {SPARE: 3}
args: [alpha]
