// How the plain rungs take their operands and add up products, in any dtype. A Total is an ordinary sum,
// unless there is a modulus: then it has three words, which hold any k products exactly, and is reduced once.
#pragma once
#include "../batch.h"
#include "gemm.h"

#define PLAIN_PARAMETERS                                                                                    \
    const uint m, const uint n, const uint k, const T_SUM alpha, const T_SUM beta, __global const T *restrict a, \
        __global const T_B *restrict b, __global T_SUM *restrict c, const uint batch, const T_SUM modulus

#if HAS_MODULUS
typedef struct {
    T_SUM low, middle, high;
} Total;
#define NO_TOTAL ((Total){0, 0, 0})

INLINE void add_product(Total *total, T_SUM a, T_SUM b) {
    total->low += a * b;
    // The upper word of a product is never all ones, so the carry fits.
    const T_SUM upper = mul_hi(a, b) + (total->low < a * b);
    total->middle += upper;
    total->high += total->middle < upper;
}

// Long division, a bit at a time, since no operation divides two words by one.
T_SUM reduced(Total total, T_SUM modulus) {
    const int bits = 8 * sizeof(T_SUM);
    T_SUM rest = total.high % modulus;
    for (int bit = 2 * bits - 1; bit >= 0; --bit) {
        const bool overflows = rest >> (bits - 1);
        rest = rest << 1 | ((bit >= bits ? total.middle : total.low) >> bit % bits & 1);
        if (overflows || rest >= modulus) rest -= modulus;
    }
    return rest;
}

void store_total(__global T_SUM *element, Total total, T_SUM alpha, T_SUM beta, T_SUM modulus) {
    Total result = NO_TOTAL;
    add_product(&result, alpha, reduced(total, modulus));
    if (beta != 0) add_product(&result, beta, *element);
    *element = reduced(result, modulus);
}
#else
typedef T_SUM Total;
#define NO_TOTAL 0

INLINE void add_product(Total *total, T_SUM a, T_SUM b) { *total += a * b; }

INLINE void store_total(__global T_SUM *element, Total total, T_SUM alpha, T_SUM beta, T_SUM modulus) {
    store(element, total, alpha, beta);
}
#endif
