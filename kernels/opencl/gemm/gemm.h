// C = alpha·A·B + beta·C, with A m×k, B k×n and C m×n. Integers are summed unsigned, so that they wrap.
#pragma once
#include "../grid.h"

#define GEMM_PARAMETERS                                                           \
    const uint m, const uint n, const uint k, const T_SUM alpha, const T_SUM beta, \
        __global const T_SUM *restrict a, __global const T_SUM *restrict b, __global T_SUM *restrict c

#define A_AT(row, depth) a[A_COL_MAJOR ? (depth) * m + (row) : (row) * k + (depth)]
#define B_AT(depth, column) b[B_COL_MAJOR ? (column) * k + (depth) : (depth) * n + (column)]

// With beta 0, C may hold anything, NaN included.
void store(__global T_SUM *element, T_SUM sum, T_SUM alpha, T_SUM beta) {
    *element = beta == 0 ? alpha * sum : alpha * sum + beta * *element;
}
