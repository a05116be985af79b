// An MR×NR tile of sums in vector registers. The including file says what a Lane is, and may define
// MULTIPLY_ADD(sums, lane, vector).
#pragma once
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
enum { LANES = VECTOR_BYTES / sizeof(Lane), NR = VECTORS * LANES };

typedef Lane Vector __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(Lane)), may_alias));

#ifndef MULTIPLY_ADD
#define MULTIPLY_ADD(sums, lane, vector) ((sums) + (lane) * (vector))
#endif
#define EACH_VECTOR(row, v) UNROLLED for (int row = 0; row < MR; row++) UNROLLED for (int v = 0; v < VECTORS; v++)

static inline Lane lane_of(const Lane* sliver, int row) {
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

// Adds `count` outer products, of MR lanes from one sliver and NR from the other. The next sliver of A lies
// `next` lanes further on.
INLINE void add_products(Vector sums[MR][VECTORS], int count, const Lane* sliver_a, const Lane* sliver_b, int next) {
    // Not unrolled further: the compiler would then load ahead, and spill the sums to make room.
    for (int i = 0; i < count; i++, sliver_a += MR, sliver_b += NR) {
        __builtin_prefetch(sliver_a + next, 0, 2);  // from the shared cache
#ifdef __AVX512F__  // four lines of B in each turn outrun the processor's own prefetcher
        UNROLLED for (int v = 0; v < VECTORS; v++) __builtin_prefetch(sliver_b + 8 * NR + v * LANES);
#endif
        EACH_VECTOR(row, v)
            sums[row][v] = MULTIPLY_ADD(sums[row][v], lane_of(sliver_a, row), ((const Vector*)sliver_b)[v]);
    }
}
