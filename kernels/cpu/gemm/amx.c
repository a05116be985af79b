// packed.c for integers, on Intel's matrix unit, which multiplies 16×64 bytes by 64×16 in one instruction.
// An element is cut into bytes. The products of byte i of A and byte j of B have the weight 256^(i + j), and
// those of the same weight, a diagonal, share a tile of sums. Without a modulus, the diagonals past C's width
// vanish: that leaves 10 products for 32 bits, and 36 for 64.
#include "../matrix_unit.h"
// These take MR and NR from the above.
#include "chunks.h"
#include "joining.h"

enum {
    ALL_DIAGONALS = A_BYTES + B_BYTES - 1,
    DIAGONALS = HAS_MODULUS || ALL_DIAGONALS < sizeof(T_SUM) ? ALL_DIAGONALS : sizeof(T_SUM),
};
_Static_assert(CHUNK == ROW_BYTES && KC <= 8192, "a diagonal must stay under 2^32");

#ifdef DTYPE_INT8
#define MULTIPLY_ADD _tile_dpbssd
#else
#define MULTIPLY_ADD _tile_dpbuud
#endif

// A sliver holds one byte's plane after another: A's from the lowest, and B's from the highest. A diagonal is
// then the product of one stretch of each. A chunk of a plane is two registers. A's has a row for each line,
// and B's one for every four depths.
INLINE void pack_chunk(Product p, Side side, int width, const T_SUM* restrict chunk, int start, int depths,
                       void* restrict sliver) {
    const int planes = side == OF_A ? A_BYTES : B_BYTES;
    for (int plane = 0; plane < planes; plane++) {
        uint8_t* target = (uint8_t*)sliver + ((side == OF_A ? plane : planes - 1 - plane) * depths + start) * width;
#define BYTE(line, depth) (uint32_t)(IN_CHUNK(line, depth) >> 8 * plane & 0xFF)
        if (side == OF_A) {
            for (int line = 0; line < MR; line++)
#pragma omp simd
                for (int depth = 0; depth < CHUNK; depth++) target[line * CHUNK + depth] = BYTE(line, depth);
        } else {
            for (int first = 0; first < NR; first += SIDE)
                for (int depth = 0; depth < CHUNK; depth += 4)
#pragma omp simd
                    for (int line = first; line < first + SIDE; line++)
                        ((uint32_t*)target)[(first + depth / 4) * SIDE + line - first] =
                            BYTE(line, depth) | BYTE(line, depth + 1) << 8 | BYTE(line, depth + 2) << 16 |
                            BYTE(line, depth + 3) << 24;
        }
    }
}

// A register cannot be loaded while a product still reads it, so the load must find its bytes in L1.
INLINE void prefetch_next(const uint8_t* loaded) {
    UNROLLED for (int row = 0; row < SIDE; row++) __builtin_prefetch(loaded + 2 * REGISTER_BYTES + row * ROW_BYTES);
}

INLINE void sum_diagonal(int chunks, const uint8_t* a, const uint8_t* b, uint32_t diagonal[MR][NR]) {
    clear_tile();
    for (int i = 0; i < chunks; i++, a += 2 * REGISTER_BYTES, b += 2 * REGISTER_BYTES) {
        _tile_loadd(4, a, CHUNK);
        _tile_loadd(6, b, CHUNK);
        MULTIPLY_ADD(0, 4, 6);
        prefetch_next(a);
        _tile_loadd(7, b + REGISTER_BYTES, CHUNK);
        MULTIPLY_ADD(1, 4, 7);
        prefetch_next(b);
        _tile_loadd(5, a + REGISTER_BYTES, CHUNK);
        MULTIPLY_ADD(2, 5, 6);
        prefetch_next(b + REGISTER_BYTES);
        MULTIPLY_ADD(3, 5, 7);
        prefetch_next(a + REGISTER_BYTES);
    }
    store_tile(diagonal[0], NR);
}

static void multiply_slivers(const Product* p, int depths, const void* sliver_a, const void* sliver_b, T_SUM beta,
                             T_SUM* c, int rows, int columns) {
    const Product product = *p;
    _Alignas(64) uint32_t diagonals[DIAGONALS][MR][NR];
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < NR; column += 64 / sizeof *c)
            __builtin_prefetch(c + (size_t)row * product.n + column, 1, 2);

    _tile_loadconfig(&SHAPES);
    for (int d = 0; d < DIAGONALS; d++) {
        const int highest_a = smaller(d, A_BYTES - 1), highest_b = smaller(d, B_BYTES - 1), lowest_a = d - highest_b;
        sum_diagonal((highest_a - lowest_a + 1) * depths / CHUNK, (const uint8_t*)sliver_a + lowest_a * depths * MR,
                     (const uint8_t*)sliver_b + (B_BYTES - 1 - highest_b) * depths * NR, diagonals[d]);
    }
    _tile_release();
    __asm__ volatile("" : : "r"(diagonals) : "memory");  // the compiler is not told what the unit has stored

#if HAS_MODULUS
    const Joining joining = joining_for(p, beta, DIAGONALS, 8);
    for (int row = 0; row < rows; row++, c += product.n)
        for (int column = 0; column < columns; column++) {
            Wide weighted = 0;
            UNROLLED for (int d = 0; d < DIAGONALS; d++)
                weighted += (Wide)diagonals[d][row][column] * joining.weights[d];
            store_joined(c + column, weighted, &joining);
        }
#else
    for (int row = 0; row < rows; row++, c += product.n)
#pragma omp simd
        for (int column = 0; column < columns; column++) {
            T_SUM sum = 0;
            UNROLLED for (int d = 0; d < DIAGONALS; d++) sum += (T_SUM)diagonals[d][row][column] << 8 * d;
            store(c + column, sum, product.alpha, beta);
        }
#endif
}
