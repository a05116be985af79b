// Packing 32-bit integers as four planes of bytes.
#pragma once
#include "pack.cuh"

using BytePacker = Packer<4, 128>;

INLINE void write_bytes(const BytePacker& packer, const BytePacker::Share& share, Piece* packed_a, Piece* packed_b) {
  packer.write(share, packed_a, packed_b, [](int, const unsigned* words, Piece* planes) {
    // Four words are a 4×4 matrix of bytes, which two rounds of permutations transpose.
    UNROLL for (int i = 0; i < 4; ++i, words += 4)
      UNROLL for (int half = 0; half < 2; ++half) {
        const unsigned pick = half ? 0x7362 : 0x5140;
        const unsigned front = __byte_perm(words[0], words[1], pick), back = __byte_perm(words[2], words[3], pick);
        planes[2 * half].at[i] = __byte_perm(front, back, 0x5410);
        planes[2 * half + 1].at[i] = __byte_perm(front, back, 0x7632);
      }
  });
}
