// wide_loads.cu with the next slab fetched while this one is multiplied, so that no thread waits for global
// memory. The slabs take turns with two sides of shared memory.
#include "../batch.cuh"
#include "patch.cuh"
#include "slab.cuh"

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS_PER_SM)
    gemm(int m, int n, int k, Sum alpha, const Sum* __restrict__ a, const Sum* __restrict__ b, Sum beta, Sum* c,
         int batch) {
  __shared__ __align__(16) SlabA::Shared smem_a[2];
  __shared__ __align__(16) SlabB::Shared smem_b[2];

  const unsigned block = enter_product(batch, m, n, k, a, b, c), tiles_across = ceil_div(n, BN);
  const int top = block / tiles_across * BM, left = block % tiles_across * BN;
  const int row = threadIdx.x / (BN / TN) * 4, column = threadIdx.x % (BN / TN) * 4;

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
      UNROLL for (int j = 0; j < TN; ++j)
        UNROLL for (int i = 0; i < TM; ++i) sums[i][j] += from_a[i] * from_b[j];
    }
  }
  store_patch(c, top + row, left + column, m, n, sums, alpha, beta);
}
