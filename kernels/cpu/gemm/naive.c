// The textbook loop: one dot product per element of C, with the rows shared among the threads.
#include "operands.h"

void gemm(int m, int n, int k, T_SUM alpha, T_SUM beta, const T* a, const T* b, T_SUM* c) {
#pragma omp parallel for
    for (int row = 0; row < m; row++)
        for (int column = 0; column < n; column++) {
            T_SUM sum = 0;
            for (int depth = 0; depth < k; depth++) sum += A(row, depth) * B(depth, column);
            store(&c[(size_t)row * n + column], sum, alpha, beta);
        }
}
