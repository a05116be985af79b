// Finds the range of magnitudes in each row of A and each column of B, for pack_split.cu to scale by.
// blockIdx.y picks a part of k; the first a_blocks along x take A, and the others B.
#include "../../ptx.cuh"
#include "../gemm.cuh"
#include "scaling.cuh"

INLINE int exponent_of(unsigned magnitude) {
  return magnitude >> 23 ? int(magnitude >> 23) - 127 : -118 - __clz(magnitude);
}

template <bool ALONG_K>
INLINE void find_ranges(const unsigned* __restrict__ matrix, int block, int lines, int k, Range* ranges) {
  constexpr int LINES = ALONG_K ? 8 : 64, STEP = BLOCK_X / LINES;
  __shared__ unsigned smem_largest[LINES], smem_smallest[LINES];
  const int own = ALONG_K ? threadIdx.x / STEP : threadIdx.x % LINES, line = block * LINES + own;
  const int phase = ALONG_K ? threadIdx.x % STEP : threadIdx.x / LINES;
  if (phase == 0) smem_largest[own] = 0, smem_smallest[own] = ~0u;
  __syncthreads();

  // Magnitudes order as their bits do. Less one, a zero wraps to the top and is never the smallest.
  unsigned largest = 0, smallest = ~0u;
  const unsigned part = ceil_div(ceil_div(k, gridDim.y), 32) * 32, end = min((blockIdx.y + 1) * part, unsigned(k));
  constexpr int BATCH = 16;
  for (unsigned start = blockIdx.y * part + phase; line < lines && start < end; start += BATCH * STEP) {
    unsigned bits[BATCH];
    UNROLL for (int i = 0; i < BATCH; ++i) {
      const unsigned depth = start + i * STEP;
      bits[i] = depth < end ? matrix[ALONG_K ? line * k + depth : depth * lines + line] : 0;
    }
    UNROLL for (unsigned each : bits) {
      largest = max(largest, each & 0x7FFFFFFF);
      smallest = min(smallest, (each & 0x7FFFFFFF) - 1);
    }
  }
  atomicMax(smem_largest + own, largest);
  atomicMin(smem_smallest + own, smallest);
  __syncthreads();

  if (phase != 0 || line >= lines) return;
  largest = smem_largest[own];
  ranges[line] = largest == 0 ? Range{-NO_EXPONENT, NO_EXPONENT}
                              : Range{short(largest >= 0x7F800000 ? NO_EXPONENT : exponent_of(largest)),
                                      short(exponent_of(smem_smallest[own] + 1))};
}

extern "C" __global__ void __launch_bounds__(BLOCK_X)
    line_ranges(int m, int n, int k, const unsigned* a, const unsigned* b, int a_blocks, Range* ranges) {
  let_next_pass_start();
  ranges += blockIdx.y * (0LL + m + n);
  if (blockIdx.x < a_blocks) {
    find_ranges<A_ALONG_K>(a, blockIdx.x, m, k, ranges);
  } else {
    find_ranges<B_ALONG_K>(b, blockIdx.x - a_blocks, n, k, ranges + m);
  }
}
