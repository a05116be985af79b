// A thread per element. A warp's reads are contiguous, but its writes lie a whole row apart.
#include "../batch.cuh"

extern "C" __global__ void transpose(int m, int n, const Bits* a, Bits* b, int batch) {
  const unsigned block = enter_matrices(batch, m * n, a, b);
  const int blocks_across = ceil_div(n, BLOCK_X);
  const int row = block / blocks_across * BLOCK_Y + threadIdx.y;
  const int column = block % blocks_across * BLOCK_X + threadIdx.x;
  if (row < m && column < n) b[column * m + row] = a[row * n + column];
}
