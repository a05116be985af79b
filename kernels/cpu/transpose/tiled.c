// Moves one TILE×TILE square at a time, so that a cache line is used up before it is evicted.
#include "bits.h"

void transpose(int m, int n, const Bits* a, Bits* b, int batch) {
#pragma omp parallel for collapse(3)
    for (int matrix = 0; matrix < MATRICES; matrix++)
        for (int top = 0; top < m; top += TILE)
            for (int left = 0; left < n; left += TILE)
                for (int column = left; column < left + smaller(TILE, n - left); column++)
                    for (int row = top; row < top + smaller(TILE, m - top); row++)
                        AT(b, column, row, n, m) = AT(a, row, column, m, n);
}
