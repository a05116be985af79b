// Takes a tile of sums from the registers to C, where a Lane is a T_SUM.
#pragma once
#include "registers.h"

INLINE void clear_sums(Vector sums[MR][VECTORS], const T_SUM* c, size_t stride) {
    EACH_VECTOR(row, v) {
        sums[row][v] = (Vector){0};
        __builtin_prefetch(c + row * stride + v * LANES, 1);
    }
}

__attribute__((noinline)) static void store_edge(T_SUM edge[MR][NR], T_SUM alpha, T_SUM beta, T_SUM* c, size_t stride,
                                                 int rows, int columns) {
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++)
            store(c + row * stride + column, edge[row][column], alpha, beta);
}

// `sums` has `height` rows of `vectors` vectors, and C has room for rows×columns of them.
INLINE void store_sums(Vector sums[MR][VECTORS], int height, int vectors, T_SUM alpha, T_SUM beta, T_SUM* c,
                       size_t stride, int rows, int columns) {
    if (rows >= height && columns >= vectors * LANES) {
        EACH_VECTOR(row, v) if (row < height && v < vectors) {
            Vector* target = (Vector*)(c + row * stride) + v;
            *target = beta == 0 ? alpha * sums[row][v] : alpha * sums[row][v] + beta * *target;
        }
        return;
    }
    T_SUM edge[MR][NR];
    EACH_VECTOR(row, v) if (row < height && v < vectors) ((Vector*)edge[row])[v] = sums[row][v];
    store_edge(edge, alpha, beta, c, stride, smaller(height, rows), smaller(vectors * LANES, columns));
}
