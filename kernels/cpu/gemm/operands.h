// The elements of A and B in either layout, widened to the type that sums them.
#pragma once
#include <stddef.h>
#include <string.h>

static inline T_SUM widen(T element) {
#ifdef DTYPE_BFLOAT16
    const unsigned bits = (unsigned)element << 16;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
#else
    return (T_SUM)element;
#endif
}

#define A(row, depth) widen(A_COL_MAJOR ? a[(size_t)(depth) * m + (row)] : a[(size_t)(row) * k + (depth)])
#define B(depth, column) widen(B_COL_MAJOR ? b[(size_t)(column) * k + (depth)] : b[(size_t)(depth) * n + (column)])

// With beta = 0, C may hold anything, NaN included, so it is not read.
static inline void store(T_SUM* c, T_SUM sum, T_SUM alpha, T_SUM beta) {
    *c = beta == 0 ? alpha * sum : alpha * sum + beta * *c;
}

static inline int smaller(int x, int y) { return x < y ? x : y; }
