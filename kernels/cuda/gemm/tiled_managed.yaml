# tiled.cu on managed memory, whose pages move to the GPU during the first launch.
source: tiled.cu
entry: gemm
op: gemm
builds_on: tiled
pays_when: false
dtypes: [uint32, int32, float32, float64]
layouts: any
params: {TILE: 32}
tuning: {TILE: [4, 8, 16, 32]}
block: [TILE, TILE]
grid: [n / TILE, m / TILE, batch]
flat_grid: true
args: [m, n, k, alpha, a, b, beta, c, batch, modulus]
memory: managed
