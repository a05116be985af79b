backend: cpu
library: numpy_limbs
label: NumPy limbs
op: gemm
dtypes: [uint32, int32]
layouts: [rrr, rrc, rcr, rcc, crr, crc, ccr, ccc]
ceiling: [{unit: vector_float64, products: 3}]
