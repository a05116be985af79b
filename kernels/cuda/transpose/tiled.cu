// A tile turns in shared memory, so that both the reads and the writes of a warp are contiguous.
#include "../batch.cuh"

static_assert(TILE % BLOCK_Y == 0);

extern "C" __global__ void transpose(int m, int n, const Bits* __restrict__ a, Bits* __restrict__ b, int batch) {
  __shared__ Bits smem[TILE][TILE + 1];  // the padding spreads a column over all the banks
  const unsigned block = enter_matrices(batch, m * n, a, b);
  const int x = threadIdx.x, tiles_across = ceil_div(n, TILE);
  const int top = block / tiles_across * TILE, left = block % tiles_across * TILE;

  UNROLL for (int step = 0; step < TILE; step += BLOCK_Y) {
    const int y = step + threadIdx.y;
    if (top + y < m && left + x < n) smem[y][x] = a[(top + y) * n + left + x];
  }
  __syncthreads();
  UNROLL for (int step = 0; step < TILE; step += BLOCK_Y) {
    const int y = step + threadIdx.y;
    if (left + y < n && top + x < m) b[(left + y) * m + top + x] = smem[x][y];
  }
}
