// The elements of A and B in either layout, widened to the type that sums them.
#pragma once
#include <string.h>

#include "../batch.h"

#define INLINE __attribute__((always_inline)) static inline
#define UNROLLED _Pragma("GCC unroll 16")

#ifdef DTYPE_BFLOAT16
static inline float widen(T element) {
    const unsigned bits = (unsigned)element << 16;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}
#else
#define widen(element) ((T_SUM)(element))
#endif

#define A(row, depth) widen(A_COL_MAJOR ? AT(a, depth, row, k, m) : AT(a, row, depth, m, k))
#define B(depth, column) widen(B_COL_MAJOR ? AT(b, column, depth, n, k) : AT(b, depth, column, k, n))

// With beta = 0, C may hold anything, NaN included, so it is not read.
static inline void store(T_SUM* c, T_SUM sum, T_SUM alpha, T_SUM beta) {
    *c = beta == 0 ? alpha * sum : alpha * sum + beta * *c;
}
