source: packed.c
launcher: packed.py
op: gemm
builds_on: tiled
dtypes: [uint32, int32, float16, bfloat16, float32, float64, uint64, int64, uint8, int8, {a: uint8, b: uint32}, {a: uint32, b: uint8}]
layouts: any
args: [alpha, beta, batch]
# With SHARED: 0 each thread does a part of the product alone, and the other params have no effect.
params: {SHARED: 1, MC: 4080, NC: 2048, KC: 512, ROW_BLOCK: 48, COLUMN_BLOCK: 128}
presets:
  - {when: "m * n * k <= 384 * 384 * 384 or min(m, n) <= 128", params: {SHARED: 0}}
  - {when: element_bytes == 8, params: {KC: 256}}
  - {when: core_cache_bytes >= 2097152, params: {KC: 1024}}
requires: [MC % 6 == 0 and ROW_BLOCK % 6 == 0, NC % 64 == 0, COLUMN_BLOCK % 64 == 0]
tuning: {SHARED: [0, 1], KC: [192, 256, 384, 512, 768, 1024], COLUMN_BLOCK: [64, 128, 192, 256], NC: [1024, 2048, 4096]}
