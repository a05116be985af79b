backend: cpu
library: numpy
op: gemm
dtypes: [uint32, int32, float16, bfloat16, float32, float64]
layouts: [rrr, rrc, rcr, rcc, crr, crc, ccr, ccc]
