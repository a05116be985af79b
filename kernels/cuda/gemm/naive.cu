// The textbook loop: a thread per element of C, with rows along x. Neighbouring threads therefore
// read and write addresses that are a whole row apart.
#include "gemm.cuh"

extern "C" __global__ void gemm(int m, int n, int k, Sum alpha, const Sum* a, const Sum* b, Sum beta, Sum* c) {
  const int blocks_down = ceil_div(m, BLOCK_X);
  const int row = blockIdx.x % blocks_down * BLOCK_X + threadIdx.x;
  const int column = blockIdx.x / blocks_down * BLOCK_Y + threadIdx.y;
  if (row >= m || column >= n) return;

  Sum sum = 0;
  for (int depth = 0; depth < k; ++depth) sum += a[a_index(row, depth, m, k)] * b[b_index(depth, column, k, n)];
  store_result(c + row * n + column, sum, alpha, beta);
}
