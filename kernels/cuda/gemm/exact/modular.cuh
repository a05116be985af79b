// Arithmetic modulo the problem's modulus, which may be as large as its type allows.
#pragma once
#include "../../common.cuh"

using Wide = unsigned long long;
using Word = Unsigned<sizeof(T_C)>::Type;  // an element of C, as its bits

struct Modulus {
  Wide value;
  Wide reciprocal;  // the type's largest value over `value`, rounded down
  Wide highest;     // of the representatives that `centred` gives
  double inverse;   // 1 / value
};

INLINE Word remainder_of(Word x, const Modulus& modulus) {
  const Word value = modulus.value;
  x -= value * Word(sizeof(Word) == 8 ? __umul64hi(x, modulus.reciprocal) : __umulhi(x, modulus.reciprocal));
  return min(x, x - value);  // the quotient may be one short
}

// The number congruent to x that lies in (highest − modulus, highest], in two's complement.
INLINE Word centred(Word x, const Modulus& modulus) {
  x = remainder_of(x, modulus);
  return x > Word(modulus.highest) ? x - Word(modulus.value) : x;
}

// Σ small·weight, where a weight has WORDS words. The sums of each word stay apart, so no carry is passed on.
template <int WORDS>
struct WeightedSum {
  Wide words[WORDS] = {};

  INLINE void add(unsigned small, const unsigned* weight) {
    UNROLL for (int i = 0; i < WORDS; ++i) words[i] += Wide(small) * weight[i];
  }

  // Each 16 bits of x have a weight of their own.
  template <class Value>
  INLINE void add_pieces(Value x, const unsigned (*weights)[WORDS]) {
    UNROLL for (int i = 0; i < sizeof(Value) / 2; ++i) add(x >> 16 * i & 0xFFFF, weights[i]);
  }

  INLINE Wide wrapped() const { return WORDS == 1 ? words[0] : words[0] + (words[WORDS - 1] << 32); }

  // The weights are reduced and the small factors sum to less than 2^22, so the quotient is small. Rounded to
  // nearest, it leaves a remainder that needs one correction at most.
  INLINE Wide reduced(const Modulus& modulus) const {
    const Wide upper = WORDS == 1 ? 0 : words[WORDS - 1];
    const Wide quotient = __double2uint_rn((upper * 0x1p32 + words[0]) * modulus.inverse);
    const long long low = words[0] - quotient * unsigned(modulus.value);
    const long long high = upper - quotient * (modulus.value >> 32) + (low >> 32);
    return (Wide(high) << 32 | unsigned(low)) + (high < 0 ? modulus.value : 0);
  }
};

// A result from the sum that gives alpha·A·B and from C's old value. Piece i of that has the weight
// beta·2^(16·i).
template <int WORDS>
INLINE Word finish(WeightedSum<WORDS> sum, const Word* old, const unsigned (*beta)[WORDS], const Modulus& modulus) {
  if (old) sum.add_pieces(*old, beta);
  return HAS_MODULUS ? sum.reduced(modulus) : sum.wrapped();
}
