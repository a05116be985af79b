// Splits A and B into bytes, for tensor.cu.
#include "bytes.cuh"

extern "C" __global__ void __launch_bounds__(BLOCK_X)
    pack(int m, int n, int k, const Bits* a, const Bits* b, int a_blocks, Piece* packed_a, Piece* packed_b) {
  const BytePacker packer(m, n, ceil_div(k, 128), blockIdx.x, a_blocks);
  BytePacker::Share share;
  packer.read(share, m, n, k, a, b);
  write_bytes(packer, share, packed_a, packed_b);
}
