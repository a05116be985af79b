// Swaps a pair of TILE×TILE squares at a time, so that a cache line is used up before it is evicted.
#include "../transpose/bits.h"

void transpose(int n, Bits* a, int batch) {
#pragma omp parallel for collapse(2) schedule(dynamic, MATRICES / 256 + 1)
    for (int matrix = 0; matrix < MATRICES; matrix++)
        for (int top = 0; top < n; top += TILE)
            for (int left = 0; left <= top; left += TILE)
                for (int row = top; row < smaller(top + TILE, n); row++)
                    for (int column = left; column < smaller(left + TILE, row); column++)
                        swap(&AT(a, row, column, n, n), &AT(a, column, row, n, n));
}
