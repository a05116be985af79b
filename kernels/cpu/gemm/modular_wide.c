// modular.c for a modulus of more than 32 bits. Each element is three limbs of 22 bits, and the nine products of
// limbs are summed exactly in float64. Those of the same weight, a diagonal, share a tile of sums.
typedef double Lane;
#include "registers.h"
// These take MR and NR from the above.
#include "chunks.h"
#include "joining.h"

enum { LIMBS = 3, LIMB_BITS = 22, DIAGONALS = 2 * LIMBS - 1 };
_Static_assert(KC <= 256, "a diagonal adds less than 2^45 for each depth, and must stay under 2^53");

// A sliver holds one limb after another: A's from the lowest, and B's from the highest. A diagonal is then
// the product of one stretch of each.
INLINE void pack_chunk(Product p, Side side, int width, const T_SUM* restrict chunk, int start, int depths,
                       void* restrict sliver) {
    for (int limb = 0; limb < LIMBS; limb++) {
        Lane* target = (Lane*)sliver + ((side == OF_A ? limb : LIMBS - 1 - limb) * depths + start) * width;
        for (int depth = 0; depth < CHUNK; depth++)
            for (int line = 0; line < width; line++)
                target[depth * width + line] =
                    (int)(IN_CHUNK(line, depth) >> limb * LIMB_BITS & ((1 << LIMB_BITS) - 1));
    }
}

__attribute__((noinline)) static void sum_diagonal(int count, const Lane* a, const Lane* b, int next,
                                                   Lane diagonal[MR][NR]) {
    Vector sums[MR][VECTORS];
    EACH_VECTOR(row, v) sums[row][v] = (Vector){0};
    add_products(sums, count, a, b, next);
    EACH_VECTOR(row, v) ((Vector*)diagonal[row])[v] = sums[row][v];
}

static void multiply_slivers(const Product* p, int depths, const void* sliver_a, const void* sliver_b, T_SUM beta,
                             T_SUM* c, int rows, int columns) {
    _Alignas(64) Lane diagonals[DIAGONALS][MR][NR];
    EACH_VECTOR(row, v) __builtin_prefetch(c + (size_t)row * p->n + v * LANES, 1);
    for (int d = 0; d < DIAGONALS; d++) {
        const int highest = smaller(d, LIMBS - 1), lowest = d - highest;
        sum_diagonal((highest - lowest + 1) * depths, (const Lane*)sliver_a + lowest * depths * MR,
                     (const Lane*)sliver_b + (LIMBS - 1 - highest) * depths * NR, LIMBS * depths * MR, diagonals[d]);
    }
    const Joining joining = joining_for(p, beta, DIAGONALS, LIMB_BITS);
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++) {
            Wide weighted = 0;
            UNROLLED for (int d = 0; d < DIAGONALS; d++)
                weighted += (Wide)(uint64_t)(int64_t)diagonals[d][row][column] * joining.weights[d];
            store_joined(c + (size_t)row * p->n + column, weighted, &joining);
        }
}
