source: warp_tiled.cu
launcher: warp_tiled.py
op: gemm
dtypes: [uint32, int32, float32]
layouts: any
args: [alpha, beta]
# 0 leaves a choice to the launcher.
params: {BM: 0, BN: 0, BK: 0, TM: 0, TN: 0, STAGES: 0, BLOCKS_PER_SM: 0, LANES_M: 0, SPLITS: 0}
