// Turns each tile with vector shuffles in a buffer, then writes it out in whole rows, past the cache.
#include "staging.h"

void transpose(int m, int n, const Bits* a, Bits* b) {
    const int streaming = (size_t)m * n * sizeof(Bits) > 1 << 20;  // a small result is better left in the cache
#pragma omp parallel for collapse(2) if ((size_t)m * n > 128 * 128)
    for (int top = 0; top < m; top += TILE)
        for (int left = 0; left < n; left += TILE) {
            const int rows = smaller(TILE, m - top), columns = smaller(TILE, n - left);
            Stage stage;
            stage_turned(a + (size_t)top * n + left, n, rows, columns, &stage);
            unstage(&stage, columns, rows, b + (size_t)left * m + top, m, streaming);
        }
}
