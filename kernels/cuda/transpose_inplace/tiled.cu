// A block reads a tile and its mirror image into shared memory, and writes each, turned, in the
// other's place. All reads and writes are contiguous, and no other block touches these two tiles.
#include "../batch.cuh"

static_assert(TILE % BLOCK_Y == 0);

extern "C" __global__ void transpose(int n, Bits* a, int batch) {
  __shared__ Bits smem_upper[TILE][TILE + 1], smem_lower[TILE][TILE + 1];
  const Tile tile = tile_in_triangle(enter_matrices(batch, n * n, a));
  const int x = threadIdx.x, top = tile.row * TILE, left = tile.column * TILE;

  UNROLL for (int step = 0; step < TILE; step += BLOCK_Y) {
    const int y = step + threadIdx.y;
    if (top + y < n && left + x < n) smem_upper[y][x] = a[(top + y) * n + left + x];
    if (left + y < n && top + x < n) smem_lower[y][x] = a[(left + y) * n + top + x];
  }
  __syncthreads();
  UNROLL for (int step = 0; step < TILE; step += BLOCK_Y) {
    const int y = step + threadIdx.y;
    if (top + y < n && left + x < n) a[(top + y) * n + left + x] = smem_lower[x][y];
    if (top != left && left + y < n && top + x < n) a[(left + y) * n + top + x] = smem_upper[x][y];
  }
}
