// The matrix unit's peak: the product of bytes that stay in its registers is added to a tile of sums, alpha times.
#include "../matrix_unit.h"

void peak(int m, int n, int k, uint32_t alpha, const uint32_t* a, const uint32_t* b, uint32_t* c) {
#pragma omp parallel for schedule(dynamic)
    for (int top = 0; top < m; top += MR) {
        _tile_loadconfig(&SHAPES);
        for (int left = 0; left < n; left += NR) {
            clear_tile();
            for (int front = 0; front < k; front += ROW_BYTES) {
                _Alignas(64) uint8_t from_a[MR][ROW_BYTES];
                _Alignas(64) uint32_t from_b[ROW_BYTES / 4][NR];
                for (int line = 0; line < MR; line++) {
                    const uint32_t *row = a + (top + line) * k + front, *column = b + (left + line) * k + front;
                    uint8_t bytes[ROW_BYTES];
                    for (int depth = 0; depth < ROW_BYTES; depth++)
                        from_a[line][depth] = row[depth], bytes[depth] = column[depth];
                    for (int four = 0; four < ROW_BYTES / 4; four++)
                        __builtin_memcpy(&from_b[four][line], bytes + 4 * four, 4);
                }
                // The compiler is not told what the unit loads.
                __asm__ volatile("" : : "r"(from_a), "r"(from_b) : "memory");
                _tile_loadd(4, from_a[0], sizeof from_a[0]);
                _tile_loadd(5, from_a[SIDE], sizeof from_a[0]);
                _tile_loadd(6, &from_b[0][0], sizeof from_b[0]);
                _tile_loadd(7, &from_b[0][SIDE], sizeof from_b[0]);
                for (uint32_t repeat = 0; repeat < alpha; repeat++) {
                    _tile_dpbuud(0, 4, 6);
                    _tile_dpbuud(1, 4, 7);
                    _tile_dpbuud(2, 5, 6);
                    _tile_dpbuud(3, 5, 7);
                }
            }
            store_tile(c + top * n + left, n);
        }
        _tile_release();
    }
}
