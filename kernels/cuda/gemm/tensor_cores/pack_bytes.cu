// Splits 32-bit integers into four planes of bytes, for tensor.cu.
#include "pack.cuh"

using BytePacker = Packer<4, 128>;
using Piece = BytePacker::Piece;

extern "C" __global__ void __launch_bounds__(BLOCK_X)
    pack(int m, int n, int k, const Bits* a, const Bits* b, int a_blocks, Piece* packed_a, Piece* packed_b) {
  BytePacker(m, n, k, a, b, a_blocks).write(packed_a, packed_b, [](int, const unsigned* words, Piece* planes) {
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
