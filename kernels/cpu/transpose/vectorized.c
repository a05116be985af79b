// Turns each tile with vector shuffles in a buffer, then writes it out in whole rows, past the cache.
#include "staging.h"
#ifdef __SSE2__
#include "streaming.h"
#endif

// For rows×columns elements of each A. The threads of the enclosing region share the loop.
static void copy_tiles(int rows, int columns, size_t m, size_t n, const Bits* a, Bits* b, int batch) {
#pragma omp for collapse(3) nowait
    for (int matrix = 0; matrix < MATRICES; matrix++)
        for (int top = 0; top < rows; top += TILE)
            for (int left = 0; left < columns; left += TILE) {
                const int height = smaller(TILE, rows - top), width = smaller(TILE, columns - left);
                Stage stage;
                stage_turned(&AT(a, top, left, m, n), n, height, width, &stage);
                unstage(&stage, width, height, &AT(b, left, top, n, m), m);
            }
}

void transpose(int m, int n, const Bits* a, Bits* b, int batch) {
#pragma omp parallel if ((size_t)MATRICES * m * n > 128 * 128)
    {
        int rows = 0, columns = 0;  // that are streamed
#ifdef __SSE2__
        // A streaming store spares the read that an ordinary one begins with, but only pays for whole lines.
        // A small result is better left in the cache.
        if ((size_t)m * n * sizeof(Bits) > 1 << 20 && ((uintptr_t)b | m * sizeof(Bits)) % 64 == 0) {
            rows = m - m % STREAM_ROWS;
            columns = n - n % STREAM_COLUMNS;
            for (int matrix = 0; matrix < MATRICES; matrix++)
                stream_tiles(rows, columns, m, n, &AT(a, 0, 0, m, n), &AT(b, 0, 0, n, m));
        }
#endif
        copy_tiles(rows, n - columns, m, n, a + columns, b + (size_t)columns * m, batch);
        copy_tiles(m - rows, n, m, n, a + (size_t)rows * n, b + rows, batch);
    }
}
