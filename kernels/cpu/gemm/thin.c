// packed.c for one thread's part of a small or thin product. Only B is packed, a panel at a time. A's rows are
// read where they lie, and smaller tiles take the edges, which here are much of the work. Such a product uses
// an element too few times to hide its reading, so the tiles fetch the next panel and the next rows as they go.
typedef T_SUM Lane;
#include "../turn_four.h"
#include "ahead.h"
#include "parts.h"
#include "tile_store.h"

enum { LOW_TILE = 2, TURN = 16 };  // a tile fetches ahead once in TURN depths
_Static_assert(STRIP % MR == 0, "a strip holds whole tiles");
_Static_assert(NR % 4 == 0, "a sliver holds whole squares");

static inline int vectors_for(int columns) { return columns <= LANES ? 1 : columns <= 2 * LANES ? 2 : VECTORS; }

// Rows past the last are the last again.
INLINE void multiply_tile(int height, int vectors, int depths, const T_SUM* a, size_t pitch, const T_SUM* sliver_b,
                          T_SUM alpha, T_SUM beta, T_SUM* c, size_t stride, int rows, int columns, Ahead ahead[2]) {
    Vector sums[MR][VECTORS];
    const T_SUM* lines[MR];
    EACH_VECTOR(row, v) if (row < height && v < vectors) {
        lines[row] = a + smaller(row, rows - 1) * pitch;
        sums[row][v] = (Vector){0};
        __builtin_prefetch(c + row * stride + v * LANES, 1);
    }
    for (size_t depth = 0; depth < (size_t)depths;) {
        fetch_some(&ahead[OF_A]), fetch_some(&ahead[OF_B]);
        const size_t end = depth + smaller(TURN, depths - depth);
#pragma GCC unroll 1  // or the compiler would load ahead, and spill the sums to make room
        do {
            EACH_VECTOR(row, v)
                if (row < height && v < vectors) sums[row][v] += lines[row][depth] * ((const Vector*)sliver_b)[v];
            sliver_b += vectors * LANES;
        } while (++depth < end);
    }
    store_sums(sums, height, vectors, alpha, beta, c, stride, rows, columns);
}

// Not inlined, so that the registers are the tile's alone.
__attribute__((noinline)) static void multiply_any_tile(int height, int depths, const T_SUM* a, size_t pitch,
                                                        const T_SUM* sliver_b, T_SUM alpha, T_SUM beta, T_SUM* c,
                                                        size_t stride, int rows, int columns, Ahead ahead[2]) {
#define TRY(tile_height, vectors)                                  \
    if (height == tile_height && vectors_for(columns) == vectors) \
    return multiply_tile(tile_height, vectors, depths, a, pitch, sliver_b, alpha, beta, c, stride, rows, columns, ahead)
    TRY(MR, VECTORS);
    TRY(MR, 2);
    TRY(MR, 1);
    TRY(LOW_TILE, VECTORS);
    TRY(LOW_TILE, 2);
    TRY(LOW_TILE, 1);
}

// Transposes four lines at four depths into four rows of `target`, which lie `pitch` apart.
INLINE void turn_square(const Product p, Side side, size_t line, size_t front, T_SUM* target, size_t pitch) {
    typedef T_SUM Four __attribute__((vector_size(4 * sizeof(T_SUM)), aligned(sizeof(T_SUM)), may_alias));
#define READ(i, j) (is_along_k(side) ? element(p, side, line + i, front + j) : element(p, side, line + j, front + i))
    Four runs[4];
    UNROLLED for (int i = 0; i < 4; i++) runs[i] = (Four){READ(i, 0), READ(i, 1), READ(i, 2), READ(i, 3)};
#define RUN(i) runs[i]
#define ROW(i) *(Four*)(target + (i) * pitch)
    TURN_FOUR(Four, RUN, ROW);
}

static void pack_panel(const Product p, size_t left, int columns, size_t front, int depths, T_SUM* panel) {
    const int band = is_along_k(OF_B) ? depths : 8;  // few rows at a time, so that the prefetcher can follow
    for (int start = 0; start < depths; start += band)
        for (int line = 0; line < columns; line += NR) {
            const int turned = is_along_k(OF_B) && columns - line >= NR ? depths / 4 * 4 : 0;
            for (int i = 0; i < NR; i += 4)
                for (int depth = 0; depth < turned; depth += 4)
                    turn_square(p, OF_B, left + line + i, front + depth, panel + line * depths + depth * NR + i, NR);
            for (int depth = start + turned; depth < smaller(start + band, depths); depth++) {
                const int width = vectors_for(columns - line) * LANES;
                T_SUM* target = panel + line * depths + depth * width;
                if (columns - line >= NR) copy_lines(p, OF_B, left + line, NR, front + depth, NR, target);
                else copy_lines(p, OF_B, left + line, columns - line, front + depth, width, target);
            }
        }
}

// For an A whose rows are not contiguous, or not yet of the type that is summed.
static void copy_strip(const Product p, size_t top, int rows, size_t front, int depths, size_t pitch,
                       T_SUM* restrict strip) {
    const int turned_rows = is_along_k(OF_A) ? 0 : rows / 4 * 4, turned_depths = depths / 4 * 4;
    for (int depth = 0; turned_rows && depth < turned_depths; depth += 4)
        for (int row = 0; row < turned_rows; row += 4)
            turn_square(p, OF_A, top + row, front + depth, strip + row * pitch + depth, pitch);
    for (int row = 0; row < rows; row++)
        for (int depth = row < turned_rows ? turned_depths : 0; depth < depths; depth++)
            strip[row * pitch + depth] = element(p, OF_A, top + row, front + depth);
}

// A panel is `step` deep, and has PANEL elements at most. It follows the strip in scratch.
static void multiply_part(const Product p, const Part part, T_SUM* c, int step, T_SUM* scratch) {
    const bool copies_a = A_COL_MAJOR || sizeof(T) != sizeof(T_SUM);
    const size_t pitch = copies_a ? step + LANES : p.k;
    const int width = PANEL / step / NR * NR;
    T_SUM *strip = scratch, *panel = scratch + STRIP * (step + NR);
    for (int start = 0; start < part.depths; start += step)
        for (int left = 0; left < part.columns; left += width) {
            const int depths = smaller(step, part.depths - start), columns = smaller(width, part.columns - left);
            const size_t front = part.front + start;
            pack_panel(p, part.left + left, columns, front, depths, panel);

            const int next_left = left + width < part.columns ? left + width : 0;
            const int skipped = next_left ? 0 : depths, next_depths = smaller(step, part.depths - start - skipped);
            const size_t turns = ((columns - 1) / NR + 1) * ((depths - 1) / TURN + 1);  // in a row of tiles
            Ahead ahead[2] = {0};
            ahead[OF_B] = ahead_in(p, OF_B, part.left + next_left, smaller(width, part.columns - next_left),
                                   front + skipped, next_depths, turns * ((part.rows - 1) / MR + 1));
            for (int top = 0, height; top < part.rows; top += height) {
                const int rows = part.rows - top;
                if (copies_a && top % STRIP == 0)
                    copy_strip(p, part.top + top, smaller(STRIP, rows), front, depths, pitch, strip);
                const T_SUM* a =
                    copies_a ? strip + top % STRIP * pitch : (const T_SUM*)p.a + (part.top + top) * pitch + front;
                height = rows > 2 * LOW_TILE ? MR : LOW_TILE;
                const int next_top = rows > height ? top + height : 0;
                if (!copies_a)
                    ahead[OF_A] = ahead_in(p, OF_A, part.top + next_top, smaller(MR, part.rows - next_top),
                                           next_top ? front : front + skipped, next_top ? depths : next_depths, turns);
                for (int column = 0; column < columns; column += NR)
                    multiply_any_tile(height, depths, a, pitch, panel + column * depths, p.alpha,
                                      start == 0 ? p.beta : 1, c + (size_t)top * p.n + left + column, p.n, rows,
                                      columns - column, ahead);
            }
        }
}
