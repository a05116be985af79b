// Splits A and B into bytes, for tensor.cu.
#include "../exact/byte_planes.cuh"
#include "pack.cuh"

extern "C" __global__ void __launch_bounds__(BLOCK_X)
    pack(int m, int n, int k, const Bits* a, const Bits* b, int a_blocks, Piece* packed_a, Piece* packed_b) {
  using BytePacker = Packer<4, 128>;
  const BytePacker packer(m, n, ceil_div(k, 128), blockIdx.x, a_blocks);
  BytePacker::Share share;
  packer.read(share, m, n, k, a, b);
  packer.write(share, packed_a, packed_b, [](int, const unsigned* words, Piece* planes) {
    UNROLL for (int i = 0; i < 4; ++i) {
      const Piece bytes = byte_planes(words + 4 * i);
      UNROLL for (int plane = 0; plane < 4; ++plane) planes[plane].at[i] = bytes.at[plane];
    }
  });
}
