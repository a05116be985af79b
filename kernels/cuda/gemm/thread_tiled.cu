// tiled.cu with a TM×TN patch of C for each thread, kept in registers. A value read from shared memory now
// feeds TN or TM multiplications instead of one.
//
//   block: BM×BN of C, in slabs of BK along k
//   thread: rows that are BLOCK_Y apart and columns that are BLOCK_X apart, so that a warp's are neighbours
#include "../batch.cuh"
#include "gemm.cuh"

constexpr int THREADS = BLOCK_X * BLOCK_Y;
static_assert(BM == TM * BLOCK_Y && BN == TN * BLOCK_X && BM * BK % THREADS == 0 && BN * BK % THREADS == 0);

// Copies a slab of A's rows or B's columns. Neighbouring threads read along whichever direction is contiguous.
template <int LINES, bool ALONG_K>
INLINE void stage(Sum (&smem)[BK][LINES + 4], const Sum* matrix, int first_line, int lines, int start, int k) {
  UNROLL for (int turn = 0; turn < LINES * BK / THREADS; ++turn) {
    const unsigned at = turn * THREADS + threadIdx.y * BLOCK_X + threadIdx.x;
    const unsigned i = ALONG_K ? at / BK : at % LINES, depth = ALONG_K ? at % BK : at / LINES;
    const unsigned index = ALONG_K ? (first_line + i) * k + start + depth : (start + depth) * lines + first_line + i;
    smem[depth][i] = first_line + i < lines && start + depth < k ? matrix[index] : 0;
  }
}

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS_PER_SM)
    gemm(int m, int n, int k, Sum alpha, const Sum* __restrict__ a, const Sum* __restrict__ b, Sum beta, Sum* c,
         int batch) {
  __shared__ Sum smem_a[BK][BM + 4], smem_b[BK][BN + 4];  // the padding spreads a line's depths over the banks

  const unsigned block = enter_product(batch, m, n, k, a, b, c), tiles_across = ceil_div(n, BN);
  const int top = block / tiles_across * BM, left = block % tiles_across * BN;
  const int row = threadIdx.y, column = threadIdx.x;

  Sum sums[TM][TN] = {};
  for (int remaining = k; remaining > 0; remaining -= BK) {
    stage<BM, A_ALONG_K>(smem_a, a, top, m, k - remaining, k);
    stage<BN, B_ALONG_K>(smem_b, b, left, n, k - remaining, k);
    __syncthreads();
    UNROLL for (int depth = 0; depth < BK; ++depth)
      UNROLL for (int i = 0; i < TM; ++i)
        UNROLL for (int j = 0; j < TN; ++j)
          sums[i][j] += smem_a[depth][row + i * BLOCK_Y] * smem_b[depth][column + j * BLOCK_X];
    __syncthreads();
  }

  UNROLL for (int i = 0; i < TM; ++i)
    UNROLL for (int j = 0; j < TN; ++j)
      if (row + i * BLOCK_Y < m - top && column + j * BLOCK_X < n - left)
        store_result(c + (top + row + i * BLOCK_Y) * n + left + column + j * BLOCK_X, sums[i][j], alpha, beta);
}
