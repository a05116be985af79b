// naive.cu with columns along x. A warp now reads one element of A and 32 neighbours in B, and writes
// 32 neighbours in C: each a single memory transaction.
#include "gemm.cuh"

extern "C" __global__ void gemm(int m, int n, int k, Sum alpha, const Sum* a, const Sum* b, Sum beta, Sum* c) {
  const int blocks_across = ceil_div(n, BLOCK_X);
  const int row = blockIdx.x / blocks_across * BLOCK_Y + threadIdx.y;
  const int column = blockIdx.x % blocks_across * BLOCK_X + threadIdx.x;
  if (row >= m || column >= n) return;

  Sum sum = 0;
  for (int depth = 0; depth < k; ++depth) sum += a[a_index(row, depth, m, k)] * b[b_index(depth, column, k, n)];
  store_result(c + row * n + column, sum, alpha, beta);
}
