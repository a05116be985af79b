// Turns both tiles of a pair with vector shuffles, each in a buffer, then writes them back in whole rows.
#include "../transpose/staging.h"

void transpose(int n, Bits* a, int batch) {
#pragma omp parallel for collapse(2) schedule(dynamic, MATRICES / 256 + 1) if ((size_t)MATRICES * n * n > 128 * 128)
    for (int matrix = 0; matrix < MATRICES; matrix++)
        for (int top = 0; top < n; top += TILE)
            for (int left = top; left < n; left += TILE) {
                const int rows = smaller(TILE, n - top), columns = smaller(TILE, n - left);
                Bits *upper = &AT(a, top, left, n, n), *lower = &AT(a, left, top, n, n);
                Stage from_upper, from_lower;
                stage_turned(upper, n, rows, columns, &from_upper);
                if (lower != upper) {
                    stage_turned(lower, n, columns, rows, &from_lower);
                    unstage(&from_lower, rows, columns, upper, n);
                }
                unstage(&from_upper, columns, rows, lower, n);
            }
}
