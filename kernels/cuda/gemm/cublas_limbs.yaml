backend: cuda
library: cublas
launcher: cublas_limbs.py
label: cuBLAS on limbs
op: gemm
since: "0.2"
dtypes: [uint64, {a: uint8, b: uint32}, {a: uint32, b: uint8}, int64, uint32, int32]
layouts: any
args: [alpha, beta, modulus]
large_operands: true
engine: matrix
# A narrow modulus takes fewer limbs than these.
ceiling:
  - {when: "min(element_bytes, element_bytes_b) == 1", unit: matrix_uint8, products: 4}
  - {when: modulus == 0 and element_bytes == 8, unit: matrix_uint8, products: 36}
  - {when: modulus == 0, unit: matrix_uint8, products: 10}
  - {when: modulus % 2 and modulus > 72057594037927936, unit: matrix_uint8, products: 64}
  - {when: modulus % 2 and 16777216 < modulus < 4294967296, unit: matrix_uint8, products: 16}
  - {unit: none}
requires: [compute_capability >= 80]
params: {SCRATCH_MIB: 0}
