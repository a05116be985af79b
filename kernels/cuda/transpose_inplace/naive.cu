// A thread per row swaps that row's elements left of the diagonal with their mirror images.
#include "../batch.cuh"

extern "C" __global__ void transpose(int n, Bits* a, int batch) {
  const unsigned block = enter_matrices(batch, n * n, a);
  const int row = block * BLOCK_X + threadIdx.x;
  if (row >= n) return;
  for (int column = 0; column < row; ++column) {
    const Bits below = a[row * n + column];
    a[row * n + column] = a[column * n + row];
    a[column * n + row] = below;
  }
}
