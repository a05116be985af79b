source: modular.c
launcher: modular.py
op: gemm
since: "0.2"
builds_on: packed
dtypes: [uint32, uint64]
layouts: any
args: [alpha, beta, batch, modulus]
params: {MC: 4080, NC: 2048, KC: 240, ROW_BLOCK: 120, COLUMN_BLOCK: 64}
requires:
  - modulus > 0
  - MC % 6 == 0 and ROW_BLOCK % 6 == 0 and NC % 32 == 0 and COLUMN_BLOCK % 32 == 0 and KC % 16 == 0
  - modulus < 4294967296 or KC <= 256
tuning: {KC: [112, 176, 240], COLUMN_BLOCK: [32, 64, 128], NC: [1024, 2048, 4096]}
ceiling:
  - {unit: vector_float64, products: 1, when: modulus <= 16777216}
  - {unit: vector_float64, products: 2, when: modulus < 4294967296}
  - {unit: vector_float64, products: 9}
