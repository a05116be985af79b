// A straight copy, 16 bytes per thread: what a transpose would reach if its order cost nothing.
#include "../common.cuh"

extern "C" __global__ void copy(int m, int n, const Bits* __restrict__ a, Bits* __restrict__ b) {
  constexpr int WIDTH = 16 / sizeof(Bits);
  const unsigned count = m * n, first = (blockIdx.x * BLOCK_X + threadIdx.x) * WIDTH;
  if (first + WIDTH <= count) {
    vector_at<WIDTH>(b + first) = vector_at<WIDTH>(a + first);
  } else {
    for (unsigned i = first; i < count; ++i) b[i] = a[i];
  }
}
