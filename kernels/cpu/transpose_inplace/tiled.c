// Swaps a pair of TILE×TILE squares at a time, so that a cache line is used up before it is evicted.
#include "../transpose/bits.h"

void transpose(int n, Bits* a) {
#pragma omp parallel for schedule(dynamic)
    for (int top = 0; top < n; top += TILE)
        for (int left = 0; left <= top; left += TILE)
            for (int row = top; row < smaller(top + TILE, n); row++)
                for (int column = left; column < smaller(left + TILE, row); column++)
                    swap(&a[(size_t)row * n + column], &a[(size_t)column * n + row]);
}
