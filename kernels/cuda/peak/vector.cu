// The vector units' peak: each thread adds one TM×TN outer product to its sums, alpha times, from registers.
#include "../common.cuh"

// For a value that the whole warp has. It then lies in a uniform register, and a multiply-add reads only two of a
// thread's own, which the register file delivers at the full rate.
INLINE T as_uniform(T x) {
#if __CUDA_ARCH__ >= 800
  unsigned words[sizeof(T) / 4];
  memcpy(words, &x, sizeof(T));
  for (unsigned& word : words) word = __reduce_or_sync(~0u, word);
  memcpy(&x, words, sizeof(T));
#endif
  return x;
}

extern "C" __global__ void __launch_bounds__(BLOCK_X) peak(int n, int k, T alpha, const T* a, const T* b, T* c) {
  const int thread = blockIdx.x * BLOCK_X + threadIdx.x, lanes = n / TN;
  const int top = thread / lanes * TM, left = thread % lanes, repeats = alpha;
  T from_a[TM], from_b[TN], sums[TM][TN] = {};
  UNROLL for (int i = 0; i < TM; ++i) from_a[i] = as_uniform(a[top + i]);
  UNROLL for (int j = 0; j < TN; ++j) from_b[j] = b[left + j * lanes];
  for (int done = 0; done < repeats; done += UNROLLED)
    UNROLL for (int repeat = 0; repeat < UNROLLED; ++repeat)
      UNROLL for (int i = 0; i < TM; ++i) {
#ifdef DTYPE_UINT32
        from_a[i] >>= k - 1;  // by 0, which the compiler cannot know: else it would multiply only once
        UNROLL for (int j = 0; j < TN; ++j) sums[i][j] += from_a[i] * from_b[j];
#else
        UNROLL for (int j = 0; j < TN; ++j) sums[i][j] = fma(from_a[i], from_b[j], sums[i][j]);
#endif
      }
  UNROLL for (int i = 0; i < TM; ++i)
    UNROLL for (int j = 0; j < TN; ++j) c[(top + i) * n + left + j * lanes] = sums[i][j];
}
