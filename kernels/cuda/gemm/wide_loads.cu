// thread_tiled.cu with four elements for each access, to global and to shared memory. A quarter as many
// instructions now move data, which leaves more of them to multiply.
#include "../batch.cuh"
#include "patch.cuh"
#include "slab.cuh"

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS_PER_SM)
    gemm(int m, int n, int k, Sum alpha, const Sum* __restrict__ a, const Sum* __restrict__ b, Sum beta, Sum* c,
         int batch) {
  __shared__ __align__(16) SlabA::Shared smem_a;
  __shared__ __align__(16) SlabB::Shared smem_b;

  const unsigned block = enter_product(batch, m, n, k, a, b, c), tiles_across = ceil_div(n, BN);
  const int top = block / tiles_across * BM, left = block % tiles_across * BN;
  const int row = threadIdx.x / (BN / TN) * 4, column = threadIdx.x % (BN / TN) * 4;

  SlabA slab_a(a, top, m, k);
  SlabB slab_b(b, left, n, k);

  Sum sums[TM][TN] = {};
  for (int remaining = k; remaining > 0; remaining -= BK) {
    slab_a.fetch(remaining);
    slab_b.fetch(remaining);
    slab_a.stash(smem_a);
    slab_b.stash(smem_b);
    __syncthreads();
    UNROLL for (int depth = 0; depth < BK; ++depth) {
      const FactorsA from_a(&smem_a[depth][row]);
      const FactorsB from_b(&smem_b[depth][column]);
      UNROLL for (int j = 0; j < TN; ++j)
        UNROLL for (int i = 0; i < TM; ++i) sums[i][j] += from_a[i] * from_b[j];
    }
    __syncthreads();
  }
  store_patch(c, top + row, left + column, m, n, sums, alpha, beta);
}
