// tiled.cu with 16 bytes per access and a larger tile, so that enough bytes are in flight to keep the
// memory busy. All rows start on 16 bytes: vectorized.py sends other shapes to shifted.cu and thin.cu.
#include "../batch.cuh"
#include "turning_tile.cuh"

extern "C" __global__ void __launch_bounds__(BLOCK_X)
    transpose(int m, int n, const Bits* __restrict__ a, Bits* __restrict__ b, int batch) {
  __shared__ __align__(16) Bits smem[TILE * TILE];
  // Blocks go down A's columns, so that it is their writes which are neighbours: that matters more than reads.
  const unsigned block = enter_matrices(batch, m * n, a, b), tiles_down = ceil_div(m, TILE);
  const int top = block % tiles_down * TILE, left = block / tiles_down * TILE;

  TurningTile<WIDEST> tile;
  tile.read(a, m, n, top, left);
  tile.turn(smem);
  __syncthreads();
  tile.write(smem, b, n, m, left, top);
}
