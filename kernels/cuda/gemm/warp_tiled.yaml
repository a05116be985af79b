source: warp_tiled.cu
launcher: warp_tiled.py
op: gemm
builds_on: register_tiled
dtypes: [uint32, int32, float32]
layouts: any
args: [alpha, beta, batch]
# 0 leaves a choice to the launcher.
params: {BM: 0, BN: 0, BK: 0, SPLITS: 0, TURN: 0, ALIGN: 0}
presets:
  - when: min(m, n) >= 6144
    params: {TURN: 1, ALIGN: 1}
  - when: min(m, n, k) >= 512
    params: {ALIGN: 1}
tuning: {BM: [0, 32, 64, 128], BN: [0, 64], SPLITS: [0, 1, 2, 4], TURN: [0, 1]}
