// For a few rows of A times a large row-major B, or a large column-major A times a few columns of B. The large
// matrix's elements are used too few times to repay their packing. So a small piece of it goes straight from
// memory to the registers, and the sums of each of the few lines pass by it from the cache.
typedef T_SUM Lane;
#include "parts.h"
#include "registers.h"

// MATRIX is the side that holds the large matrix.
#define FEW (MATRIX == OF_A ? OF_B : OF_A)
// A piece is WIDTH lines at BAND depths, and takes half of the registers.
enum { BAND = 2 * VECTORS, ACROSS = 2, WIDTH = ACROSS * LANES };

// Past its `lines` and `depths`, the piece holds zeros. `sums` has WIDTH for each of the few.
INLINE void add_piece(const Product p, size_t first, int lines, size_t front, int depths, int few,
                      T_SUM factors[][BAND], T_SUM* restrict sums) {
    Vector piece[BAND][ACROSS];
    UNROLLED for (int depth = 0; depth < BAND; depth++)
        UNROLLED for (int v = 0; v < ACROSS; v++) {
            Vector lanes;
            const int count = depth < depths ? lines - v * LANES : 0;
            copy_lines(p, MATRIX, first + v * LANES, count, front + depth, LANES, (T_SUM*)&lanes);
            piece[depth][v] = lanes;
        }
#pragma GCC unroll 1  // or the compiler would load ahead, and spill the piece to make room
    for (int i = 0; i < few; i++) {
        Vector *kept = (Vector*)(sums + i * WIDTH), own[ACROSS];
        UNROLLED for (int v = 0; v < ACROSS; v++) own[v] = kept[v];
        UNROLLED for (int depth = 0; depth < BAND; depth++)
            UNROLLED for (int v = 0; v < ACROSS; v++) own[v] += factors[i][depth] * piece[depth][v];
        UNROLLED for (int v = 0; v < ACROSS; v++) kept[v] = own[v];
    }
}

// A part has all of the few lines. Scratch holds their sums with `step` lines of the matrix, piece by piece.
static void multiply_part(const Product p, const Part part, T_SUM* c, int step, T_SUM* sums) {
    const int few = MATRIX == OF_A ? part.columns : part.rows, all_lines = MATRIX == OF_A ? part.rows : part.columns;
    const size_t line_pitch = MATRIX == OF_A ? p.n : 1, few_pitch = MATRIX == OF_A ? 1 : p.n;
    for (int done = 0, lines; done < all_lines; done += lines) {
        const size_t first = (MATRIX == OF_A ? part.top : part.left) + done;
        lines = smaller(step, all_lines - done);
        memset(sums, 0, few * round_up(lines, WIDTH) * sizeof *sums);
        for (int start = 0; start < part.depths; start += BAND) {
            const int depths = smaller(BAND, part.depths - start);
            const size_t front = part.front + start;
            T_SUM factors[MOST_FEW][BAND];
            for (int i = 0; i < few; i++)
                for (int depth = 0; depth < BAND; depth++)
                    factors[i][depth] = depth < depths ? element(p, FEW, i, front + depth) : 0;
            int at = 0;
            for (; depths == BAND && at <= lines - WIDTH; at += WIDTH)
                add_piece(p, first + at, WIDTH, front, BAND, few, factors, sums + at * few);
            for (; at < lines; at += WIDTH)
                add_piece(p, first + at, lines - at, front, depths, few, factors, sums + at * few);
        }
        for (int at = 0; at < lines; at += WIDTH)
            for (int i = 0; i < few; i++)
                for (int line = 0; line < smaller(WIDTH, lines - at); line++)
                    store(c + (done + at + line) * line_pitch + i * few_pitch, sums[at * few + i * WIDTH + line],
                          p.alpha, p.beta);
    }
}
