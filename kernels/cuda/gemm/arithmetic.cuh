// How the plain rungs add up products, in any dtype. A Total is an ordinary sum, unless there is a modulus:
// then it has three words, which hold any k products exactly, and is reduced once, at the end.
#pragma once
#include "gemm.cuh"

#if HAS_MODULUS
struct Total {
  Sum low, middle, high;
};

INLINE void add_product(Total& total, Sum a, Sum b) {
  total.low += a * b;
  // The upper word of a product is never all ones, so the carry fits.
  const Sum upper = (sizeof(Sum) == 8 ? __umul64hi(a, b) : __umulhi(a, b)) + (total.low < a * b);
  total.middle += upper;
  total.high += total.middle < upper;
}

// Long division, a bit at a time, since no instruction divides two words by one.
INLINE Sum reduced(Total total, Sum modulus) {
  constexpr int BITS = 8 * sizeof(Sum);
  Sum rest = total.high % modulus;
  for (int bit = 2 * BITS - 1; bit >= 0; --bit) {
    const bool overflows = rest >> (BITS - 1);
    rest = rest << 1 | ((bit >= BITS ? total.middle : total.low) >> bit % BITS & 1);
    if (overflows || rest >= modulus) rest -= modulus;
  }
  return rest;
}

INLINE void store_total(Sum* c, Total total, Sum alpha, Sum beta, Sum modulus) {
  Total result = {};
  add_product(result, alpha, reduced(total, modulus));
  if (beta != 0) add_product(result, beta, *c);
  *c = reduced(result, modulus);
}
#else
using Total = Sum;

INLINE void add_product(Total& total, Sum a, Sum b) { total += a * b; }

INLINE void store_total(Sum* c, Total total, Sum alpha, Sum beta, Sum) { store_result(c, total, alpha, beta); }
#endif
