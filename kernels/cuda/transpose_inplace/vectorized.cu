// tiled.cu with 16 bytes per access and larger tiles, both of which are requested before either is used.
#include "../batch.cuh"
#include "../transpose/turning_tile.cuh"

template <int WIDTH>
INLINE void swap_tiles(int n, Bits* a, int top, int left, Bits* smem_upper, Bits* smem_lower) {
  const bool has_mirror = top != left;
  TurningTile<WIDTH> upper, lower;
  upper.read(a, n, n, top, left);
  if (has_mirror) lower.read(a, n, n, left, top);
  upper.turn(smem_upper);
  lower.turn(smem_lower);
  __syncthreads();
  upper.write(smem_upper, a, n, n, left, top);
  if (has_mirror) lower.write(smem_lower, a, n, n, top, left);
}

extern "C" __global__ void __launch_bounds__(BLOCK_X, 4) transpose(int n, Bits* a, int batch) {
  __shared__ __align__(16) Bits smem[2][TILE * TILE];
  const Tile tile = tile_in_triangle(enter_matrices(batch, n * n, a));
  if (n % WIDEST == 0) {
    swap_tiles<WIDEST>(n, a, tile.row * TILE, tile.column * TILE, smem[0], smem[1]);
  } else {
    swap_tiles<1>(n, a, tile.row * TILE, tile.column * TILE, smem[0], smem[1]);
  }
}
