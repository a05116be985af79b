// Keeps an MR×NR tile of C in vector registers, and feeds it from copies of A and B that are packed
// in the very order in which it reads them (the method of Goto and van de Geijn).
//
//            NR  NR  NR                 One step multiplies MC×KC of A by KC×NC of B. All threads pack
//          +---+---+---+                both, then share out the blocks of C. Within a block, a sliver
//       KC | B |   |   |  in L2         of A stays in L1 while the slivers of B stream past from L2.
//   +------+---+---+---+
// MR| A in L1  | C in registers
//   +------+---+
#include "operands.h"

#if defined(__AVX512F__)
enum { VECTOR_BYTES = 64, MR = 6, VECTORS = 4 };  // 24 of 32 registers hold C
#elif defined(__AVX__)
enum { VECTOR_BYTES = 32, MR = 6, VECTORS = 2 };  // 12 of 16
#elif defined(__aarch64__)
enum { VECTOR_BYTES = 16, MR = 6, VECTORS = 4 };  // 24 of 32
#else
enum { VECTOR_BYTES = 16, MR = 6, VECTORS = 2 };  // 12 of 16
#endif
enum { LANES = VECTOR_BYTES / sizeof(T_SUM), NR = VECTORS * LANES, ROW_BLOCK = 20 * MR };
_Static_assert(COLUMN_BLOCK % NR == 0 && NC % NR == 0 && MC % MR == 0, "blocks hold whole slivers");

typedef T_SUM Vector __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(T_SUM)), may_alias));

#define UNROLLED _Pragma("GCC unroll 16")

static inline T_SUM element_of(const T_SUM* sliver, int row) {
#ifdef __aarch64__
    // NEON multiplies by one lane of a register. The compiler would load each element into a register of
    // its own, and spill sums to make room, so it is kept from seeing where the lanes come from.
    Vector lanes = ((const Vector*)sliver)[row / LANES];
    __asm__("" : "+w"(lanes));
    return lanes[row % LANES];
#else
    return sliver[row];
#endif
}

// Not inlined, so that the registers are the tile's alone.
__attribute__((noinline)) static void multiply_slivers(int depths, const T_SUM* sliver_a, const T_SUM* sliver_b,
                                                       T_SUM alpha, T_SUM beta, T_SUM* c, size_t stride) {
    Vector sums[MR][VECTORS];
    UNROLLED for (int row = 0; row < MR; row++)
        UNROLLED for (int v = 0; v < VECTORS; v++) {
            sums[row][v] = (Vector){0};
            __builtin_prefetch(c + row * stride + v * LANES, 1);
        }
    // Not unrolled further: the compiler would then load ahead, and spill the sums to make room.
    for (int depth = 0; depth < depths; depth++, sliver_a += MR, sliver_b += NR) {
        __builtin_prefetch(sliver_a + depths * MR, 0, 2);  // the next sliver, from the shared cache
        UNROLLED for (int row = 0; row < MR; row++)
            UNROLLED for (int v = 0; v < VECTORS; v++)
                sums[row][v] += element_of(sliver_a, row) * ((const Vector*)sliver_b)[v];
    }
    UNROLLED for (int row = 0; row < MR; row++)
        UNROLLED for (int v = 0; v < VECTORS; v++) {
            Vector* target = (Vector*)(c + row * stride) + v;
            *target = beta == 0 ? alpha * sums[row][v] : alpha * sums[row][v] + beta * *target;
        }
}

static void multiply_block(int rows, int columns, int depths, const T_SUM* block_a, const T_SUM* block_b,
                           T_SUM alpha, T_SUM beta, T_SUM* c, size_t stride) {
    for (int top = 0; top < rows; top += MR)
        for (int left = 0; left < columns; left += NR) {
            const T_SUM *sliver_a = block_a + (size_t)top * depths, *sliver_b = block_b + (size_t)left * depths;
            T_SUM* corner = c + top * stride + left;
            if (top + MR <= rows && left + NR <= columns) {
                multiply_slivers(depths, sliver_a, sliver_b, alpha, beta, corner, stride);
                continue;
            }
            T_SUM edge[MR][NR];
            multiply_slivers(depths, sliver_a, sliver_b, 1, 0, edge[0], NR);
            for (int row = 0; row < smaller(MR, rows - top); row++)
                for (int column = 0; column < smaller(NR, columns - left); column++)
                    store(corner + row * stride + column, edge[row][column], alpha, beta);
        }
}

// Lays `count` lines of a matrix out as slivers of `width` lines, depth by depth, padded with zeros.
// It is inlined so that `width` is a constant, and the threads of the enclosing region share its loop.
__attribute__((always_inline)) static inline void pack(const T* corner, size_t stride, int depth_is_contiguous,
                                                       int count, int depths, int width, T_SUM* packed) {
    const size_t line_step = depth_is_contiguous ? stride : 1, depth_step = depth_is_contiguous ? 1 : stride;
    const int band = depth_is_contiguous ? KC : 8;  // few rows at a time, so that the prefetcher can follow
#pragma omp for collapse(2) nowait
    for (int front = 0; front < depths; front += band)
        for (int first = 0; first < count; first += width)
            for (int depth = front; depth < smaller(front + band, depths); depth++) {
                const T* source = corner + first * line_step + depth * depth_step;
                T_SUM* restrict target = packed + (size_t)first * depths + depth * width;
                if (first + width <= count)
                    for (int line = 0; line < width; line++) target[line] = widen(source[line * line_step]);
                else
                    for (int line = 0; line < width; line++)
                        target[line] = first + line < count ? widen(source[line * line_step]) : 0;
            }
}

void gemm(int m, int n, int k, T_SUM alpha, T_SUM beta, const T* a, const T* b, T_SUM* c, T_SUM* packed_a,
          T_SUM* packed_b) {
    const int steps = (k - 1) / KC + 1, step = (k - 1) / steps + 1;  // even steps, not a short last one
#pragma omp parallel if ((double)m * n * k > 64.0 * 64 * 64)
    for (size_t top = 0; top < (size_t)m; top += MC)
        for (size_t front = 0; front < (size_t)k; front += step) {
            const int rows = smaller(MC, m - top), depths = smaller(step, k - front);
            pack(a + (A_COL_MAJOR ? front * m + top : top * k + front), A_COL_MAJOR ? m : k, !A_COL_MAJOR, rows,
                 depths, MR, packed_a);
            for (size_t left = 0; left < (size_t)n; left += NC) {
                const int columns = smaller(NC, n - left);
                pack(b + (B_COL_MAJOR ? left * k + front : front * n + left), B_COL_MAJOR ? k : n, B_COL_MAJOR,
                     columns, depths, NR, packed_b);
#pragma omp barrier
#pragma omp for collapse(2) schedule(dynamic)
                for (int column = 0; column < columns; column += COLUMN_BLOCK)
                    for (int row = 0; row < rows; row += ROW_BLOCK)
                        multiply_block(smaller(ROW_BLOCK, rows - row), smaller(COLUMN_BLOCK, columns - column),
                                       depths, packed_a + (size_t)row * depths, packed_b + (size_t)column * depths,
                                       alpha, front == 0 ? beta : 1, c + (top + row) * n + left + column, n);
            }
        }
}
