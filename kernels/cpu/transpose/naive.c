// Reads along the rows of A, and so writes down the columns of B: a new cache line for every element.
#include "bits.h"

void transpose(int m, int n, const Bits* a, Bits* b) {
#pragma omp parallel for
    for (int row = 0; row < m; row++)
        for (int column = 0; column < n; column++) b[(size_t)column * m + row] = a[(size_t)row * n + column];
}
