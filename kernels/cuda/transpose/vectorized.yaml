source: vectorized.cu
launcher: vectorized.py
op: transpose
builds_on: tiled
dtypes: [uint32, int32, float32, float64, uint64, int64, uint8, int8, float16, bfloat16]
args: [batch]
params: {TILE: 64, THREADS: 256}
presets:
  - {when: element_bytes == 1, params: {TILE: 128, THREADS: 64}}
  - {when: element_bytes == 2, params: {TILE: 128}}
tuning: {TILE: [32, 64, 128], THREADS: [64, 128, 256]}
requires:
  - THREADS * 256 <= TILE * TILE * element_bytes * element_bytes
  - TILE * element_bytes % 128 == 0 and TILE * TILE * element_bytes <= 49152
