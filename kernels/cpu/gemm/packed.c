// Keeps an MR×NR tile of C in vector registers, and feeds it from copies of A and B that are packed in the
// very order in which it reads them. registers.h has the tile, and blocks.h the loops around it.
typedef T_SUM Lane;
#include "tile_store.h"
// It takes MR and NR from the above.
#include "blocks.h"

INLINE void pack(Product p, Side side, int width, size_t first, int count, size_t front, int depths, char* packed) {
    const int band = is_along_k(side) ? KC : 8;  // few rows at a time, so that the prefetcher can follow
    for (int start = 0; start < depths; start += band)
        for (int line = 0; line < count; line += width)
            for (int depth = start; depth < smaller(start + band, depths); depth++)
                copy_lines(p, side, first + line, count - line, front + depth, width,
                           (T_SUM*)packed + (size_t)line * depths + depth * width);
}

#if defined(__AVX2__) && (defined(DTYPE_UINT64) || defined(DTYPE_INT64))
#include "halves.h"
#define add_products add_products_of_halves
#endif

// Not inlined, so that the registers are the tile's alone.
__attribute__((noinline)) static void multiply_slivers(const Product* p, int depths, const void* sliver_a,
                                                       const void* sliver_b, T_SUM beta, T_SUM* c, int rows,
                                                       int columns) {
    Vector sums[MR][VECTORS];
    clear_sums(sums, c, p->n);
    add_products(sums, depths, sliver_a, sliver_b, depths * MR);
    store_sums(sums, MR, VECTORS, p->alpha, beta, c, p->n, rows, columns);
}
