// Memory's peak for reading: each block sums one row, 16 bytes at a time, and writes one word.
#include "../common.cuh"

extern "C" __global__ void __launch_bounds__(BLOCK_X) sum_rows(int n, const uint4* __restrict__ a, unsigned* b) {
  __shared__ unsigned smem_total;
  if (threadIdx.x == 0) smem_total = 0;
  __syncthreads();
  unsigned sum = 0;
  for (int first = threadIdx.x; first < n / 4; first += LOADS * BLOCK_X)
    UNROLL for (int i = 0; i < LOADS; ++i) {
      const uint4 words = a[blockIdx.x * (n / 4) + first + i * BLOCK_X];
      sum += words.x + words.y + words.z + words.w;
    }
  UNROLL for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0u, sum, distance);
  if (threadIdx.x % 32 == 0) atomicAdd(&smem_total, sum);
  __syncthreads();
  if (threadIdx.x == 0) b[blockIdx.x] = smem_total;
}
