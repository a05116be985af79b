// A sum of products of words that loses no bit, for a modulus to be applied at the end.
#pragma once
#include "modular.cuh"

struct LongSum {
  Wide words[3];

  INLINE void operator+=(const LongSum& more) {
    asm("add.cc.u64 %0, %0, %3; addc.cc.u64 %1, %1, %4; addc.u64 %2, %2, %5;"
        : "+l"(words[0]), "+l"(words[1]), "+l"(words[2])
        : "l"(more.words[0]), "l"(more.words[1]), "l"(more.words[2]));
  }
};
