backend: cpu
library: numpy
label: NumPy
pays_when: false  # any other peer is faster
op: gemm
dtypes: [uint8, int8, uint32, int32, uint64, int64, float16, bfloat16, float32, float64, {a: uint8, b: uint32}]
layouts: [rrr, rrc, rcr, rcc, crr, crc, ccr, ccc]
args: [batch]
