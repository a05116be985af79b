// Swaps each row, up to the diagonal, with the column that mirrors it.
#include "../transpose/bits.h"

void transpose(int n, Bits* a) {
#pragma omp parallel for schedule(static, 16)
    for (int row = 0; row < n; row++)
        for (int column = 0; column < row; column++) swap(&a[(size_t)row * n + column], &a[(size_t)column * n + row]);
}
