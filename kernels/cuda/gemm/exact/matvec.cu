// A matrix times a vector, for bytes, for 64-bit integers and with a modulus. The whole task is to stream the
// matrix. In each round a thread loads WIDTH elements from each of ROWS rows in memory. blockIdx.y picks a share of k.
#include "../../ptx.cuh"
#include "../gemm.cuh"

#if MATRIX_IS_A
using OfMatrix = T;
using OfVector = T_B;
#else
using OfMatrix = T_B;
using OfVector = T;
#endif

#if HAS_MODULUS
#include "long_sum.cuh"

using Total = LongSum;  // reduce_sums.cu applies alpha, beta and the modulus

INLINE Total times(Sum x, Sum y) { return {Wide(x) * y, sizeof(Sum) == 8 ? __umul64hi(x, y) : 0}; }
INLINE void store(Total* c, const Total& total, Sum, Sum) { *c = total; }

INLINE Total of_other_lane(Total total, int mask) {
  UNROLL for (Wide& word : total.words) word = __shfl_xor_sync(~0u, word, mask);
  return total;
}
#else
using Total = Sum;

INLINE Total times(Sum x, Sum y) { return x * y; }
INLINE void store(Total* c, Total total, Sum alpha, Sum beta) { store_result(c, total, alpha, beta); }
INLINE Total of_other_lane(Total total, int mask) { return __shfl_xor_sync(~0u, total, mask); }
#endif

extern "C" __global__ void __launch_bounds__(BLOCK_X)
    matvec(int lines, int k, Sum alpha, const OfMatrix* __restrict__ matrix, const OfVector* __restrict__ vector,
           Sum beta, Total* c, int depth_per_split) {
  let_next_pass_start();
  const unsigned first = blockIdx.y * depth_per_split, end = min(first + depth_per_split, unsigned(k));
  const long long thread = 1LL * blockIdx.x * BLOCK_X + threadIdx.x;
  c += blockIdx.y * split_pitch(lines);
#if ALONG_K
  // A warp takes ROWS lines, which share the vector's elements. Past the last line it reads that one again.
  const long long line = thread / 32 * ROWS;
  if (line >= lines) return;
  Total totals[ROWS] = {};
#pragma unroll(WIDTH * sizeof(OfMatrix) < 8 ? 8 : 2)
  for (unsigned depth = first + threadIdx.x % 32 * WIDTH; depth < end; depth += 32 * WIDTH) {
    Vector<OfMatrix, WIDTH> terms[ROWS];
    UNROLL for (int row = 0; row < ROWS; ++row)
      terms[row] = vector_at<WIDTH>(matrix + min(line + row, lines - 1LL) * k + depth);
    const auto factors = vector_at<WIDTH>(vector + depth);
    UNROLL for (int row = 0; row < ROWS; ++row)
      UNROLL for (int i = 0; i < WIDTH; ++i) totals[row] += times(terms[row].at[i], factors.at[i]);
  }
  UNROLL for (int row = 0; row < ROWS; ++row) {
    UNROLL for (int mask = 16; mask > 0; mask /= 2) totals[row] += of_other_lane(totals[row], mask);
    if (threadIdx.x % 32 == row && line + row < lines) store(c + line + row, totals[row], alpha, beta);
  }
#else
  // A thread takes WIDTH lines.
  const long long line = thread * WIDTH;
  if (line >= lines) return;
  Total totals[WIDTH] = {};
  for (unsigned depth = first; depth < end; depth += ROWS) {
    Vector<OfMatrix, WIDTH> terms[ROWS];
    UNROLL for (int row = 0; row < ROWS; ++row)
      terms[row] = vector_at<WIDTH>(matrix + 1LL * min(depth + row, end - 1) * lines + line);
    UNROLL for (int row = 0; row < ROWS; ++row) {
      const Sum factor = depth + row < end ? vector[depth + row] : 0;
      UNROLL for (int i = 0; i < WIDTH; ++i) totals[i] += times(terms[row].at[i], factor);
    }
  }
  UNROLL for (int i = 0; i < WIDTH; ++i) store(c + line + i, totals[i], alpha, beta);
#endif
}
