// Reads along the rows of A, and so writes down the columns of B: a new cache line for every element.
#include "bits.h"

void transpose(int m, int n, const Bits* a, Bits* b, int batch) {
#pragma omp parallel for collapse(2)
    for (int matrix = 0; matrix < MATRICES; matrix++)
        for (int row = 0; row < m; row++)
            for (int column = 0; column < n; column++) AT(b, column, row, n, m) = AT(a, row, column, m, n);
}
