// Where m or n is 1, each element of the matrix is used once, so tiles and packing gain nothing: the whole task
// is to stream it. Several of its rows are read at once, which keeps more loads in flight.
#include "parts.h"

// MATRIX is the side that holds the matrix.
#define VECTOR (MATRIX == OF_A ? OF_B : OF_A)
enum { STREAMS = 4, LANES = 64 / sizeof(T_SUM) };

// The vector is contiguous in either layout.
INLINE T_SUM factor(const Product p, size_t depth) { return VECTOR == OF_A ? widen(p.a[depth]) : widen(p.b[depth]); }

// Adds `streams` lines' dot products to their sums.
INLINE void add_dots(const Product p, int streams, size_t line, size_t front, int depths, T_SUM* restrict sums) {
    T_SUM lanes[STREAMS][LANES] = {0};
    int depth = 0;
    for (; depth <= depths - LANES; depth += LANES)
        UNROLLED for (int i = 0; i < streams; i++)
#pragma omp simd
            for (int lane = 0; lane < LANES; lane++)
                lanes[i][lane] +=
                    element(p, MATRIX, line + i, front + depth + lane) * factor(p, front + depth + lane);
    for (int i = 0; i < streams; i++) {
        T_SUM sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int lane = 0; lane < LANES; lane++) sum += lanes[i][lane];
        for (int rest = depth; rest < depths; rest++)
            sum += element(p, MATRIX, line + i, front + rest) * factor(p, front + rest);
        sums[i] += sum;
    }
}

// Adds `streams` depths to the sums of all the lines.
INLINE void add_depths(const Product p, int streams, size_t first, int lines, size_t depth, T_SUM* restrict sums) {
    T_SUM factors[STREAMS];
    for (int i = 0; i < streams; i++) factors[i] = factor(p, depth + i);
    for (int line = 0; line < lines; line++)
        UNROLLED for (int i = 0; i < streams; i++)
            sums[line] += element(p, MATRIX, first + line, depth + i) * factors[i];
}

// Scratch holds the sums of `step` lines.
static void multiply_part(const Product p, const Part part, T_SUM* c, int step, T_SUM* sums) {
    const int all_lines = MATRIX == OF_A ? part.rows : part.columns;
    for (int done = 0, lines; done < all_lines; done += lines) {
        const size_t first = (MATRIX == OF_A ? part.top : part.left) + done;
        lines = smaller(step, all_lines - done);
        memset(sums, 0, lines * sizeof *sums);
        int i = 0;
        if (is_along_k(MATRIX)) {
            for (; i <= lines - STREAMS; i += STREAMS)
                add_dots(p, STREAMS, first + i, part.front, part.depths, sums + i);
            for (; i < lines; i++) add_dots(p, 1, first + i, part.front, part.depths, sums + i);
        } else {
            for (; i <= part.depths - STREAMS; i += STREAMS)
                add_depths(p, STREAMS, first, lines, part.front + i, sums);
            for (; i < part.depths; i++) add_depths(p, 1, first, lines, part.front + i, sums);
        }
        for (int line = 0; line < lines; line++) store(c + done + line, sums[line], p.alpha, p.beta);
    }
}
