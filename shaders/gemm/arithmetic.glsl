// How the plain rungs add up products, in any dtype. A Total is an ordinary sum, unless there is a modulus:
// then it has three words, which hold any k products exactly, and is reduced once, at the end.
#pragma once
#define MORE_SCALARS uint batch; T_SUM modulus;
#include "gemm.glsl"

#if HAS_MODULUS
struct Total {
    T_SUM low, middle, high;
};
const Total NO_TOTAL = Total(ZERO, ZERO, ZERO);

#ifdef DTYPE_UINT64
const int BITS = 64;

T_SUM upper_word(T_SUM a, T_SUM b) {
    const T_SUM HALF = 0xFFFFFFFFul;
    const T_SUM first = (a >> 32) * (b & HALF) + ((a & HALF) * (b & HALF) >> 32);
    const T_SUM second = (a & HALF) * (b >> 32) + (first & HALF);
    return (a >> 32) * (b >> 32) + (first >> 32) + (second >> 32);
}
#else
const int BITS = 32;

T_SUM upper_word(T_SUM a, T_SUM b) {
    uint upper, lower;
    umulExtended(a, b, upper, lower);
    return upper;
}
#endif

void add_product(inout Total total, T_SUM a, T_SUM b) {
    total.low += a * b;
    // The upper word of a product is never all ones, so the carry fits.
    const T_SUM upper = upper_word(a, b) + T_SUM(total.low < a * b);
    total.middle += upper;
    total.high += T_SUM(total.middle < upper);
}

// Long division, a bit at a time, since no operation divides two words by one.
T_SUM reduced(Total total) {
    T_SUM rest = total.high % modulus;
    [[dont_unroll]] for (int bit = 2 * BITS - 1; bit >= 0; --bit) {
        const bool overflows = rest >> (BITS - 1) != ZERO;
        rest = rest << 1 | ((bit >= BITS ? total.middle : total.low) >> bit % BITS & T_SUM(1));
        if (overflows || rest >= modulus) rest -= modulus;
    }
    return rest;
}

void store_total(uint row, uint column, Total total) {
    const uint at = index_of(row, column, m, n);
    Total result = NO_TOTAL;
    add_product(result, alpha, reduced(total));
    if (beta != ZERO) add_product(result, beta, c[at]);
    c[at] = reduced(result);
}
#else
#define Total T_SUM
const Total NO_TOTAL = ZERO;

void add_product(inout Total total, T_SUM a, T_SUM b) { total += a * b; }

void store_total(uint row, uint column, Total total) { store(matrix * m + row, column, total); }
#endif
