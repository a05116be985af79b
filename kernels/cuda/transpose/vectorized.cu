// tiled.cu with 16 bytes per access and a larger tile, so that enough bytes are in flight to keep the
// memory busy. Where rows do not start on 16 bytes, it moves single elements through the same tile.
#include "turning_tile.cuh"

template <int WIDTH>
INLINE void transpose_tile(int m, int n, const Bits* a, Bits* b, int top, int left, Bits* smem) {
  TurningTile<WIDTH> tile;
  tile.read(a, m, n, top, left);
  tile.turn(smem);
  __syncthreads();
  tile.write(smem, b, n, m, left, top);
}

extern "C" __global__ void __launch_bounds__(BLOCK_X)
    transpose(int m, int n, const Bits* __restrict__ a, Bits* __restrict__ b) {
  __shared__ __align__(16) Bits smem[TILE * TILE];
  // Blocks go down A's columns, so that it is their writes which are neighbours: that matters more than reads.
  const int tiles_down = ceil_div(m, TILE);
  const int top = blockIdx.x % tiles_down * TILE, left = blockIdx.x / tiles_down * TILE;
  if (m % WIDEST == 0 && n % WIDEST == 0) {
    transpose_tile<WIDEST>(m, n, a, b, top, left, smem);
  } else {
    transpose_tile<1>(m, n, a, b, top, left, smem);
  }
}
