// Works on TILE×TILE squares copied side by side, which stay in the first-level cache. The innermost
// loop runs along a row of B, not down a column as in naive.c, so the compiler can use vectors.
#include "arithmetic.h"

void gemm(int m, int n, int k, T_SUM alpha, T_SUM beta, const T* a, const T_B* b, T_SUM* c, int batch,
          T_SUM modulus) {
#pragma omp parallel for collapse(3)
    for (int matrix = 0; matrix < MATRICES; matrix++)
        for (int top = 0; top < m; top += TILE)
            for (int left = 0; left < n; left += TILE) {
                const int rows = smaller(TILE, m - top), columns = smaller(TILE, n - left);
                Total sums[TILE][TILE] = {0};
                T_SUM tile_b[TILE][TILE] = {0};
                for (int front = 0; front < k; front += TILE) {
                    const int depths = smaller(TILE, k - front);
                    for (int depth = 0; depth < depths; depth++)
                        for (int column = 0; column < columns; column++)
                            tile_b[depth][column] = B(front + depth, left + column);
                    for (int row = 0; row < rows; row++)
                        for (int depth = 0; depth < depths; depth++) {
                            const T_SUM factor = A(top + row, front + depth);
#pragma omp simd
                            for (int column = 0; column < TILE; column++)
                                add_product(&sums[row][column], factor, tile_b[depth][column]);
                        }
                }
                for (int row = 0; row < rows; row++)
                    for (int column = 0; column < columns; column++)
                        store_total(&AT(c, top + row, left + column, m, n), sums[row][column], alpha, beta, modulus);
            }
}
