// The textbook loop: one dot product per element of C, with the rows shared among the threads.
#include "arithmetic.h"

void gemm(int m, int n, int k, T_SUM alpha, T_SUM beta, const T* a, const T_B* b, T_SUM* c, int batch,
          T_SUM modulus) {
#pragma omp parallel for collapse(2)
    for (int matrix = 0; matrix < MATRICES; matrix++)
        for (int row = 0; row < m; row++)
            for (int column = 0; column < n; column++) {
                Total sum = {0};
                for (int depth = 0; depth < k; depth++) add_product(&sum, A(row, depth), B(depth, column));
                store_total(&AT(c, row, column, m, n), sum, alpha, beta, modulus);
            }
}
