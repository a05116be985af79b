source: amx.c
launcher: amx.py
op: gemm
since: "0.2"
builds_on: vnni
pays_when: min(m, n) >= 32 and k >= 64 and batch * m * n >= 256 * 256
dtypes: [uint32, int32, uint64, int64, uint8, int8, {a: uint8, b: uint32}, {a: uint32, b: uint8}]
features: [amx]
engine: matrix
layouts: any
args: [alpha, beta, batch, modulus]
params: {MC: 4096, NC: 2048, KC: 1024, ROW_BLOCK: 128, COLUMN_BLOCK: 64}
requires: [MC % 32 == 0, ROW_BLOCK % 32 == 0, NC % 32 == 0, COLUMN_BLOCK % 32 == 0, KC % 64 == 0 and KC <= 8192]
tuning: {KC: [256, 512, 1024, 2048], COLUMN_BLOCK: [32, 64, 128, 256]}
ceiling:
  - {unit: matrix_uint8, products: 64, when: element_bytes == 8 and modulus > 0}
  - {unit: matrix_uint8, products: 36, when: element_bytes == 8}
  - {unit: matrix_uint8, products: 16, when: modulus > 0}
  - {unit: matrix_uint8, products: 10, when: element_bytes * element_bytes_b == 16}
  - {unit: matrix_uint8, products: 4, when: element_bytes * element_bytes_b == 4}
  - {unit: matrix_uint8}
