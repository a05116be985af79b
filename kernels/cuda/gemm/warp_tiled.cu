// register_tiled.cu with nothing left to wait for. Each warp owns a compact tile; asynchronous copies run
// STAGES − 1 slabs ahead without passing through registers, and reads of shared memory one step ahead.
//
//   block: BM×BN of C, in slabs of BK along k; blockIdx.y picks a share of k (see sum_splits.cu)
//   warp: 4×8 threads
//   thread: TM×TN
#include "../batch.cuh"
#include "warp_tiled.cuh"

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS_PER_SM)
    gemm(int m, int n, int k, Sum alpha, const Sum* a, const Sum* b, Sum beta, Sum* c, int depth_per_split,
         int batch) {
  let_next_pass_start();
  const Tile tile = tile_in_bands<2048 / BM>(enter_product(batch, m, n, k, a, b, c), ceil_div(m, BM), ceil_div(n, BN));
  const int top = tile.row * BM, left = tile.column * BN, first_depth = blockIdx.y * depth_per_split;

  Patch patch;
  patch.multiply(a, b, m, n, k, top, left, first_depth, min(depth_per_split, k - first_depth));

  c += blockIdx.y * split_pitch(batch * m * n);
  UNROLL for (int i = 0; i < TM; ++i)
    UNROLL for (int j = 0; j < TN; j += 4)
      store_four(c, top + patch.row_of(i), left + patch.column_of(j), m, n, &patch.sums[i][j], alpha, beta);
}
