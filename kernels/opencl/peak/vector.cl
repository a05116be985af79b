// The vector units' peak: each work-item adds one TM×TN outer product to its sums, alpha times, from registers.
#include "../grid.h"

KERNEL peak(const uint n, const uint k, const T alpha, __global const T *a, __global const T *b, __global T *c) {
    const uint item = get_global_id(0), lanes = n / TN;
    const uint top = item / lanes * TM, left = item % lanes, repeats = (uint)alpha;
    T from_a[TM], from_b[TN], sums[TM][TN];
    UNROLL for (uint i = 0; i < TM; ++i) from_a[i] = a[top + i];
    UNROLL for (uint j = 0; j < TN; ++j) from_b[j] = b[left + j * lanes];
    UNROLL for (uint i = 0; i < TM; ++i)
        UNROLL for (uint j = 0; j < TN; ++j) sums[i][j] = 0;
    for (uint done = 0; done < repeats; done += UNROLLED)
        UNROLL for (uint repeat = 0; repeat < UNROLLED; ++repeat)
            UNROLL for (uint i = 0; i < TM; ++i) {
#ifdef DTYPE_UINT32
                from_a[i] >>= k - 1;  // by 0, which the compiler cannot know: else it would multiply only once
                UNROLL for (uint j = 0; j < TN; ++j) sums[i][j] += from_a[i] * from_b[j];
#else
                UNROLL for (uint j = 0; j < TN; ++j) sums[i][j] = fma(from_a[i], from_b[j], sums[i][j]);
#endif
            }
    UNROLL for (uint i = 0; i < TM; ++i)
        UNROLL for (uint j = 0; j < TN; ++j) c[(top + i) * n + left + j * lanes] = sums[i][j];
}
