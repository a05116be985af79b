backend: cpu
library: numpy_limbs
label: NumPy limbs
op: gemm
dtypes: [uint8, int8, uint32, int32, uint64, int64, {a: uint8, b: uint32}]
layouts: [rrr, rrc, rcr, rcc, crr, crc, ccr, ccc]
large_operands: true
ceiling:
  - {when: element_bytes == 8 and modulus, unit: vector_float64, products: 9}
  - {when: element_bytes == 8, unit: vector_float64, products: 6}
  - {when: element_bytes == 4 and modulus, unit: vector_float64, products: 4}
  - {when: element_bytes == 4, unit: vector_float64, products: 2}
  - {unit: vector_float64}
args: [batch, modulus]
