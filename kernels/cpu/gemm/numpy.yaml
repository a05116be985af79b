backend: cpu
library: numpy
label: NumPy
pays_when: false  # any other peer is faster
op: gemm
dtypes: [uint32, int32, float16, bfloat16, float32, float64]
layouts: [rrr, rrc, rcr, rcc, crr, crc, ccr, ccc]
