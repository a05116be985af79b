source: vectorized.comp
launcher: vectorized.py
op: transpose_inplace
builds_on: tiled
dtypes: [uint32, int32, float32, float64, uint64, int64]
params: {TILE: 64, THREADS: 512, STRIPS: 2}
presets:
  - when: is_cpu or element_bytes == 8 or max_block_threads < 256
    params: {TILE: 32, THREADS: 128}
  - {when: max_block_threads < 512, params: {THREADS: 256}}
tuning: {TILE: [32, 64], THREADS: [64, 128, 256, 512], STRIPS: [1, 2, 4]}
args: [batch]
requires:
  - TILE % (4 * STRIPS) == 0 and TILE * TILE * element_bytes % (16 * THREADS * STRIPS) == 0
  - TILE / STRIPS * (TILE + 1) * element_bytes <= shared_bytes
