// Where m or n is 1, each element of the matrix is used once, so tiles gain nothing: the whole task is
// to stream it at the memory's speed, WIDTH elements per load. x runs along its contiguous direction.
//
//   c[line] = alpha · Σ matrix(line, depth) · vector[depth] + beta · c[line]
#include "../ptx.cuh"
#include "gemm.cuh"

constexpr int DEPTH_THREADS = ALONG_K ? BLOCK_X : BLOCK_Y, LINE_THREADS = ALONG_K ? BLOCK_Y : BLOCK_X;
constexpr int DEPTHS = ALONG_K ? WIDTH : 1, LINES = ALONG_K ? 1 : WIDTH;  // of one load

extern "C" __global__ void __launch_bounds__(BLOCK_X * BLOCK_Y)
    matvec(int lines, int k, Sum alpha, const T* __restrict__ matrix, const T* __restrict__ vector, Sum beta,
           Sum* c, int depth_per_split) {
  __shared__ Sum smem[LINES][BLOCK_Y * BLOCK_X];
  let_next_pass_start();
  const int depth_thread = ALONG_K ? threadIdx.x : threadIdx.y, line_thread = ALONG_K ? threadIdx.y : threadIdx.x;
  const int line = (blockIdx.x * LINE_THREADS + line_thread) * LINES;
  const unsigned first = blockIdx.y * depth_per_split, end = min(first + depth_per_split, unsigned(k));

  Sum sums[LINES] = {};
  if (line < lines) {
#pragma unroll 8
    for (unsigned depth = first + depth_thread * DEPTHS; depth < end; depth += DEPTH_THREADS * DEPTHS) {
      const auto terms = vector_at<WIDTH>(matrix + (ALONG_K ? line * k + depth : depth * lines + line));
      const auto factors = vector_at<DEPTHS>(vector + depth);
      UNROLL for (int i = 0; i < WIDTH; ++i) sums[i % LINES] += Sum(terms.at[i]) * Sum(factors.at[i % DEPTHS]);
    }
  }

  const int own = threadIdx.y * BLOCK_X + threadIdx.x;
  UNROLL for (int half = DEPTH_THREADS / 2; half > 0; half /= 2) {
    if (depth_thread >= half && depth_thread < 2 * half) {
      UNROLL for (int i = 0; i < LINES; ++i) smem[i][own] = sums[i];
    }
    __syncthreads();
    if (depth_thread < half) {
      UNROLL for (int i = 0; i < LINES; ++i) sums[i] += smem[i][own + half * (ALONG_K ? 1 : BLOCK_X)];
    }
  }
  if (depth_thread == 0 && line < lines) {
    UNROLL for (int i = 0; i < LINES; ++i)
      store_result(c + blockIdx.y * split_pitch(lines) + line + i, sums[i], alpha, beta);
  }
}
