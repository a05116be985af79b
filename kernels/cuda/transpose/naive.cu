// A thread per element. A warp's reads are contiguous, but its writes lie a whole row apart.
#include "../common.cuh"

extern "C" __global__ void transpose(int m, int n, const Bits* a, Bits* b) {
  const int blocks_across = ceil_div(n, BLOCK_X);
  const int row = blockIdx.x / blocks_across * BLOCK_Y + threadIdx.y;
  const int column = blockIdx.x % blocks_across * BLOCK_X + threadIdx.x;
  if (row < m && column < n) b[column * m + row] = a[row * n + column];
}
