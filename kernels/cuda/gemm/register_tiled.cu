// double_buffered.cu with the same work in another order, in which neighbours share their operands:
// blocks in the L2 cache, a warp's threads in shared memory, and multiplications in registers.
#include "../batch.cuh"
#include "patch.cuh"
#include "slab.cuh"

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS_PER_SM)
    gemm(int m, int n, int k, Sum alpha, const Sum* __restrict__ a, const Sum* __restrict__ b, Sum beta, Sum* c,
         int batch) {
  __shared__ __align__(16) SlabA::Shared smem_a[2];
  __shared__ __align__(16) SlabB::Shared smem_b[2];

  // Blocks go down bands of 16 tiles.
  const unsigned block = enter_product(batch, m, n, k, a, b, c);
  const Tile tile = tile_in_bands<16>(block, ceil_div(m, BM), ceil_div(n, BN));
  const int top = tile.row * BM, left = tile.column * BN;
  // A warp covers 4×8 patches.
  constexpr int WARPS_ACROSS = BN / TN / 8;
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  const int row = (warp / WARPS_ACROSS * 4 + lane / 16 * 2 + lane % 2) * 4;
  const int column = (warp % WARPS_ACROSS * 8 + lane / 2 % 8) * 4;

  SlabA slab_a(a, top, m, k);
  SlabB slab_b(b, left, n, k);
  slab_a.fetch(k);
  slab_b.fetch(k);

  Sum sums[TM][TN] = {};
  for (int remaining = k, side = 0; remaining > 0; remaining -= BK, side ^= 1) {
    slab_a.stash(smem_a[side]);
    slab_b.stash(smem_b[side]);
    __syncthreads();  // the only one: a slow warp may still read the other side
    if (remaining > BK) {
      slab_a.fetch(remaining - BK);
      slab_b.fetch(remaining - BK);
    }
    UNROLL for (int depth = 0; depth < BK; ++depth) {
      const FactorsA from_a(&smem_a[side][depth][row]);
      const FactorsB from_b(&smem_b[side][depth][column]);
      // Multiplications go down one column of the patch and up the next.
      UNROLL for (int j = 0; j < TN; ++j)
        UNROLL for (int down = 0; down < TM; ++down) {
          const int i = j % 2 ? TM - 1 - down : down;
          sums[i][j] += from_a[i] * from_b[j];
        }
    }
  }
  store_patch(c, top + row, left + column, m, n, sums, alpha, beta);
}
