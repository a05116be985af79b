// A matrix times a vector, where one of them or both hold bytes. The whole task is to stream the matrix. In each
// round a thread loads WIDTH elements from each of ROWS rows in memory, so the vector's elements serve ROWS times.
// blockIdx.y picks a share of k.
#include "../../ptx.cuh"
#include "../gemm.cuh"

extern "C" __global__ void __launch_bounds__(BLOCK_X)
    matvec(int lines, int k, Sum alpha, const MATRIX* __restrict__ matrix, const VECTOR* __restrict__ vector, Sum beta,
           Sum* c, int depth_per_split) {
  let_next_pass_start();
  const unsigned first = blockIdx.y * depth_per_split, end = min(first + depth_per_split, unsigned(k));
  const long long thread = 1LL * blockIdx.x * BLOCK_X + threadIdx.x;
  c += blockIdx.y * split_pitch(lines);
#if ALONG_K
  // A warp takes ROWS lines. Past the last it reads that one again.
  const long long line = thread / 32 * ROWS;
  if (line >= lines) return;
  Sum sums[ROWS] = {};
#pragma unroll 2
  for (unsigned depth = first + threadIdx.x % 32 * WIDTH; depth < end; depth += 32 * WIDTH) {
    Vector<MATRIX, WIDTH> terms[ROWS];
    UNROLL for (int row = 0; row < ROWS; ++row)
      terms[row] = vector_at<WIDTH>(matrix + min(line + row, lines - 1LL) * k + depth);
    const auto factors = vector_at<WIDTH>(vector + depth);
    UNROLL for (int row = 0; row < ROWS; ++row)
      UNROLL for (int i = 0; i < WIDTH; ++i) sums[row] += Sum(terms[row].at[i]) * Sum(factors.at[i]);
  }
  UNROLL for (int row = 0; row < ROWS; ++row) {
    const Sum total = __reduce_add_sync(~0u, sums[row]);
    if (threadIdx.x % 32 == row && line + row < lines) store_result(c + line + row, total, alpha, beta);
  }
#else
  // A thread takes WIDTH lines.
  const long long line = thread * WIDTH;
  if (line >= lines) return;
  Sum sums[WIDTH] = {};
  for (unsigned depth = first; depth < end; depth += ROWS) {
    Vector<MATRIX, WIDTH> terms[ROWS];
    UNROLL for (int row = 0; row < ROWS; ++row)
      terms[row] = vector_at<WIDTH>(matrix + 1LL * min(depth + row, end - 1) * lines + line);
    UNROLL for (int row = 0; row < ROWS; ++row) {
      const Sum factor = depth + row < end ? vector[depth + row] : 0;
      UNROLL for (int i = 0; i < WIDTH; ++i) sums[i] += Sum(terms[row].at[i]) * factor;
    }
  }
  UNROLL for (int i = 0; i < WIDTH; ++i) store_result(c + line + i, sums[i], alpha, beta);
#endif
}
