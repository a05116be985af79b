// How the plain rungs add up products, in any dtype. A Total is an ordinary sum, unless there is a modulus:
// then it is wide enough to hold any k products exactly, and is reduced once, at the end.
#pragma once
#include "operands.h"

#if HAS_MODULUS
typedef unsigned __int128 Wide;
typedef struct {
    Wide low;
    T_SUM high;
} Total;

static inline void add_product(Total* total, T_SUM a, T_SUM b) {
    total->high += __builtin_add_overflow(total->low, (Wide)a * b, &total->low);
}

static inline T_SUM reduced(Total total, T_SUM modulus) {
    const Wide upper = ((Wide)total.high << 64 | total.low >> 64) % modulus;
    return (upper << 64 | (unsigned long long)total.low) % modulus;
}

static inline void store_total(T_SUM* c, Total total, T_SUM alpha, T_SUM beta, T_SUM modulus) {
    Total result = {0};
    add_product(&result, alpha, reduced(total, modulus));
    if (beta != 0) add_product(&result, beta, *c);
    *c = reduced(result, modulus);
}
#else
typedef T_SUM Total;

static inline void add_product(Total* total, T_SUM a, T_SUM b) { *total += a * b; }

static inline void store_total(T_SUM* c, Total total, T_SUM alpha, T_SUM beta, T_SUM modulus) {
    store(c, total, alpha, beta);
}
#endif
