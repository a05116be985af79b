# uint32 stands for bytes.
source: matrix.comp
launcher: matrix.py
op: peak
dtypes: [uint32, float16]
engine: matrix
features: [VK_KHR_cooperative_matrix]
layouts: [rcr]
args: [alpha]
params: {TILE: 32}
presets:
  - {when: is_cpu, params: {TILE: 8}}
requires: [m % (2 * TILE) == 0 and n % (2 * TILE) == 0]
