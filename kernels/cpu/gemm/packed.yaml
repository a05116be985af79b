source: packed.c
launcher: packed.py
op: gemm
builds_on: tiled
dtypes: [uint32, int32, float16, bfloat16, float32, float64]
layouts: any
args: [alpha, beta]
params: {MC: 4080, NC: 2048, KC: 512, COLUMN_BLOCK: 128}
presets:
  - {when: element_bytes == 8, params: {KC: 256}}
requires: [MC % 6 == 0, NC % 64 == 0, COLUMN_BLOCK % 64 == 0]
tuning: {KC: [192, 256, 384, 512, 768], COLUMN_BLOCK: [64, 128, 192, 256], NC: [1024, 2048, 4096]}
