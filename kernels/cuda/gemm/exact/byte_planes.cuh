// 32-bit integers as four planes of bytes.
#pragma once
#include "../../common.cuh"

// Four words are a 4×4 matrix of bytes, which two rounds of permutations transpose.
INLINE Vector<unsigned, 4> byte_planes(const unsigned* words) {
  Vector<unsigned, 4> planes;
  UNROLL for (int half = 0; half < 2; ++half) {
    const unsigned pick = half ? 0x7362 : 0x5140;
    const unsigned front = __byte_perm(words[0], words[1], pick), back = __byte_perm(words[2], words[3], pick);
    planes.at[2 * half] = __byte_perm(front, back, 0x5410);
    planes.at[2 * half + 1] = __byte_perm(front, back, 0x7632);
  }
  return planes;
}
