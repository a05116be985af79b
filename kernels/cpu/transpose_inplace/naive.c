// Swaps each row, up to the diagonal, with the column that mirrors it.
#include "../transpose/bits.h"

void transpose(int n, Bits* a, int batch) {
#pragma omp parallel for collapse(2) schedule(static, 16)
    for (int matrix = 0; matrix < MATRICES; matrix++)
        for (int row = 0; row < n; row++)
            for (int column = 0; column < row; column++) swap(&AT(a, row, column, n, n), &AT(a, column, row, n, n));
}
