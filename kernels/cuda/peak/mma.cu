// The tensor cores' peak under mma.sync: each warp adds one 32×32 product to its sums, alpha times, from registers.
#include "lines.cuh"

using Run = unsigned long long;

// A lane's runs of rows g and g + 8 of A and of column g of B. Which depths they hold is of no account, as long
// as A and B agree.
INLINE void multiply(T_C* sums, Run upper, Run lower, Run b) {
#if defined(DTYPE_FLOAT64)
  const double x = __longlong_as_double(upper), y = __longlong_as_double(lower), z = __longlong_as_double(b);
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
      : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
      : "d"(x), "d"(y), "d"(z));
#else
  UNROLL for (int half = 0; half < 2; ++half)
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(sums[2 * half]), "+d"(sums[2 * half + 1])
        : "d"(half ? y : x), "d"(z));
#endif
#else
  const unsigned a[4] = {unsigned(upper), unsigned(lower), unsigned(upper >> 32), unsigned(lower >> 32)};
#if defined(DTYPE_FLOAT32)
  asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32"
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(unsigned(b)), "r"(unsigned(b >> 32)));
#else
  mma_sync(sums, a, unsigned(b), unsigned(b >> 32));
#endif
#endif
}

extern "C" __global__ void __launch_bounds__(BLOCK_X) peak(int n, T_C alpha, const T* a, const T* b, T_C* c) {
  const int warp = (blockIdx.x * BLOCK_X + threadIdx.x) / 32, lane = threadIdx.x % 32, repeats = alpha;
  const int top = warp / (n / 32) * 32, left = warp % (n / 32) * 32;
  Run from_a[4][4], from_b[4][4];
  UNROLL for (int step = 0; step < 4; ++step)
    UNROLL for (int i = 0; i < 4; ++i) {
      from_a[step][i] = eight_bytes(a, top + 8 * i + lane / 4, 4 * step + lane % 4);
      from_b[step][i] = eight_bytes(b, left + 8 * i + lane / 4, 4 * step + lane % 4);
    }
  T_C sums[2][4][4] = {};
  for (int repeat = 0; repeat < repeats; ++repeat)
    UNROLL for (int step = 0; step < 4; ++step)
      UNROLL for (int i = 0; i < 2; ++i)
        UNROLL for (int j = 0; j < 4; ++j)
          multiply(sums[i][j], from_a[step][2 * i], from_a[step][2 * i + 1], from_b[step][j]);
  UNROLL for (int i = 0; i < 2; ++i)
    UNROLL for (int j = 0; j < 4; ++j) store_sums(sums[i][j], c + (top + 16 * i) * n + left + 8 * j, n);
}
