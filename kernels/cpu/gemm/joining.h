// Joins the sums of limbs modulo any 64-bit number: Σ sum[d]·2^(d·bits), times alpha, plus beta·C.
// Divisions by the modulus become multiplications by its reciprocal, by Möller and Granlund's method.
#pragma once
#include <stdint.h>

#include "product.h"

typedef unsigned __int128 Wide;
enum { MOST_DIAGONALS = 15 };

// All is shifted left, so that the divisor's top bit is set.
typedef struct {
    int shift;
    uint64_t divisor, reciprocal, beta, weights[MOST_DIAGONALS];
} Joining;

// x must be under divisor·2^64.
INLINE uint64_t remainder_of(Wide x, const Joining* joining) {
    const Wide estimate = (Wide)joining->reciprocal * (uint64_t)(x >> 64) + x;
    uint64_t rest = (uint64_t)x - ((uint64_t)(estimate >> 64) + 1) * joining->divisor;
    rest += joining->divisor & -(uint64_t)(rest > (uint64_t)estimate);
    return rest >= joining->divisor ? rest - joining->divisor : rest;
}

INLINE Joining joining_for(const Product* p, T_SUM beta, int diagonals, int bits) {
    const int shift = __builtin_clzll(p->modulus);
    const uint64_t divisor = (uint64_t)p->modulus << shift;
    Joining joining = {shift, divisor, ~(Wide)0 / divisor, (uint64_t)beta << shift, {(uint64_t)p->alpha << shift}};
    for (int d = 1; d < diagonals; d++)
        joining.weights[d] = remainder_of((Wide)joining.weights[d - 1] << bits, &joining);
    return joining;
}

// `weighted` is Σ sum[d]·weights[d], where the sums come to less than 2^63.
INLINE void store_joined(T_SUM* c, Wide weighted, const Joining* joining) {
    if (joining->beta != 0) weighted += remainder_of((Wide)*c * joining->beta, joining);
    *c = remainder_of(weighted, joining) >> joining->shift;
}
