// Measures each row of A and each column of B, which gives float64's units of rounding and guard.cuh's angles.
#include "../../ptx.cuh"
#include "../gemm.cuh"
#include "guard.cuh"

struct alignas(16) Norms {
  double magnitudes, squares;  // sums

  INLINE void add(Norms more) { magnitudes += more.magnitudes, squares += more.squares; }
};

template <bool ALONG_K>
INLINE void sum_lines(const double* __restrict__ matrix, int block, int lines, int k, Norms* norms) {
  constexpr int LINES = ALONG_K ? BLOCK_X / 32 : 32, STEP = BLOCK_X / LINES, BATCH = 8;
  __shared__ Norms smem[LINES][STEP + 1];
  const int own = ALONG_K ? threadIdx.x / STEP : threadIdx.x % LINES, line = block * LINES + own;
  const int phase = ALONG_K ? threadIdx.x % STEP : threadIdx.x / LINES;
  const long long part = ceil_div(ceil_div(k, gridDim.y), 32) * 32, end = min((blockIdx.y + 1) * part, 0LL + k);

  Norms sums = {};
  for (long long start = blockIdx.y * part + phase; line < lines && start < end; start += BATCH * STEP) {
    double values[BATCH];
    UNROLL for (int i = 0; i < BATCH; ++i) {
      const long long depth = start + i * STEP;
      values[i] = depth < end ? matrix[ALONG_K ? 1LL * line * k + depth : depth * lines + line] : 0;
    }
    UNROLL for (double value : values) sums.add({fabs(value), value * value});
  }
  smem[own][phase] = sums;
  __syncthreads();
  if (phase != 0 || line >= lines) return;
  for (int i = 1; i < STEP; ++i) sums.add(smem[own][i]);
  norms[line] = sums;
}

// blockIdx.y picks a part of k. The first a_blocks along x take A, and the others B.
extern "C" __global__ void __launch_bounds__(BLOCK_X)
    sum_parts(int m, int n, int k, const double* a, const double* b, int a_blocks, Norms* parts, Guard* guard) {
  let_next_pass_start();
  if (blockIdx.x + blockIdx.y + threadIdx.x == 0) *guard = {};
  parts += blockIdx.y * (0LL + m + n);
  if (blockIdx.x < a_blocks) {
    sum_lines<A_ALONG_K>(a, blockIdx.x, m, k, parts);
  } else {
    sum_lines<B_ALONG_K>(b, blockIdx.x - a_blocks, n, k, parts + m);
  }
}

// A line's unit is the least power of two in which its 2-norm is under `longest`. blockIdx.y is 0 for A, 1 for B.
extern "C" __global__ void __launch_bounds__(BLOCK_X)
    choose_units(int m, int n, int k, const Norms* parts, int part_count, double longest, double* a_units,
                 double* b_units, Guard* guard) {
  let_next_pass_start();
  wait_for_earlier_passes();
  const bool is_b = blockIdx.y;
  const unsigned line = blockIdx.x * BLOCK_X + threadIdx.x;
  float angle = 0;
  if (line < (is_b ? n : m)) {
    Norms sums = {};
    for (int part = 0; part < part_count; ++part) sums.add(parts[part * (0LL + m + n) + is_b * m + line]);
    int exponent = 0;
    // In this range no square that counts has underflowed, and the product of two units is a normal number.
    if (sums.squares > 0x1p-900 && sums.squares < 0x1p900) {
      frexp(sqrt(sums.squares) / longest, &exponent);
      angle = acosf(min(1.0, sums.magnitudes / sqrt(k * sums.squares)));
    } else if (sums.magnitudes != 0) {  // Inf and NaN too
      angle = 2;
    }
    (is_b ? b_units : a_units)[line] = ldexp(1.0, exponent);
  }
  // Angles are not negative, so they order as their bits do.
  const unsigned widest = __reduce_max_sync(~0u, __float_as_uint(angle));
  if (threadIdx.x % 32 == 0) atomicMax(reinterpret_cast<unsigned*>(guard->widest_angles + is_b), widest);
}
