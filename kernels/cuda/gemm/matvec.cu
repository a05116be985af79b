// Where m or n is 1, each element of the matrix is used once, so tiles gain nothing: the whole task is
// to stream it at the memory's speed, WIDTH elements per load. x runs along its contiguous direction.
//
//   c[line] = alpha · Σ matrix(line, depth) · vector[depth] + beta · c[line]
#include "../ptx.cuh"
#include "gemm.cuh"

constexpr int DEPTH_THREADS = ALONG_K ? BLOCK_X : BLOCK_Y, LINE_THREADS = ALONG_K ? BLOCK_Y : BLOCK_X;
constexpr int DEPTHS = ALONG_K ? WIDTH : 1, LINES = ALONG_K ? 1 : WIDTH;  // of one load
constexpr int BLOCK_LINES = LINE_THREADS * LINES, STEP = DEPTH_THREADS * DEPTHS;
// Threads that share a line lie LANE_STEP lanes apart, and a warp has IN_WARP of them.
constexpr int LANE_STEP = ALONG_K ? 1 : BLOCK_X;
constexpr int IN_WARP = DEPTH_THREADS * LANE_STEP < 32 ? DEPTH_THREADS : ceil_div(32, LANE_STEP);

extern "C" __global__ void __launch_bounds__(BLOCK_X * BLOCK_Y, 512 / (BLOCK_X * BLOCK_Y))
    matvec(int lines, int k, Sum alpha, const T* __restrict__ matrix, const T* __restrict__ vector, Sum beta,
           Sum* c, int depth_per_split, int batch) {
  __shared__ Sum smem[DEPTH_THREADS / IN_WARP][BLOCK_LINES];
  let_next_pass_start();
  const int depth_thread = ALONG_K ? threadIdx.x : threadIdx.y, line_thread = ALONG_K ? threadIdx.y : threadIdx.x;
  const unsigned blocks = ceil_div(lines, BLOCK_LINES), product = batch == 1 ? 0 : blockIdx.x / blocks;
  const unsigned first_line = (blockIdx.x - product * blocks) * BLOCK_LINES, line = first_line + line_thread * LINES;
  const unsigned first = blockIdx.y * depth_per_split, end = min(first + depth_per_split, unsigned(k));
  matrix += 1LL * product * lines * k + (ALONG_K ? line * k : line);
  vector += 1LL * product * k;

  Sum sums[LINES] = {};
  for (unsigned start = first + depth_thread * DEPTHS; line < lines && start < end; start += LOADS * STEP) {
    // Past the end it reads the first piece again. With a test around each, the loads would not all be in flight.
    Vector<T, WIDTH> terms[LOADS];
    Vector<T, DEPTHS> factors[LOADS];
    UNROLL for (int i = 0; i < LOADS; ++i) {
      const unsigned depth = start + i * STEP < end ? start + i * STEP : start;
      const T* const gmem = matrix + (ALONG_K ? depth : depth * lines);
      terms[i] = IS_STREAMED ? read_once<WIDTH>(gmem) : vector_at<WIDTH>(gmem);
      factors[i] = vector_at<DEPTHS>(vector + depth);
    }
    UNROLL for (int i = LOADS - 1; i >= 0; --i)  // backwards, so that no use comes before the last load
      UNROLL for (int j = 0; j < WIDTH; ++j) {
        const Sum sum = sums[j % LINES] + Sum(terms[i].at[j]) * Sum(factors[i].at[j % DEPTHS]);
        sums[j % LINES] = start + i * STEP < end ? sum : sums[j % LINES];
      }
  }

  UNROLL for (int j = 0; j < LINES; ++j) {
    UNROLL for (int half = IN_WARP / 2; half > 0; half /= 2) sums[j] += __shfl_xor_sync(~0u, sums[j], half * LANE_STEP);
    if (depth_thread % IN_WARP == 0) smem[depth_thread / IN_WARP][line_thread * LINES + j] = sums[j];
  }
  __syncthreads();
  c += blockIdx.y * split_pitch(batch * lines) + 1LL * product * lines + first_line;
  for (int own = threadIdx.y * BLOCK_X + threadIdx.x; own < min(BLOCK_LINES, lines - first_line);
       own += BLOCK_X * BLOCK_Y) {
    Sum total = 0;
    UNROLL for (const auto& partial : smem) total += partial[own];
    store_result(c + own, total, alpha, beta);
  }
}
