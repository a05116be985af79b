// Copies a 16-bit operand that the mma.sync loop cannot read where it lies, for tensor_half.cu.
// blockIdx.y picks a product of the batch.
#include "pack.cuh"

using HalfPacker = Packer<1, 64>;

extern "C" __global__ void __launch_bounds__(BLOCK_X)
    pack(int m, int n, int k, const Bits* a, const Bits* b, int a_blocks, Piece* packed_a, Piece* packed_b) {
  const HalfPacker packer(m, n, ceil_div(k, 64), blockIdx.x, a_blocks);
  const long long product = blockIdx.y, pieces = product * ceil_div(k, 64) * 8;
  HalfPacker::Share share;
  packer.read(share, m, n, k, a + product * m * k, b + product * n * k);
  packer.write(share, packed_a + pieces * m, packed_b + pieces * n, [](int, const unsigned* halves, Piece* plane) {
    UNROLL for (int i = 0; i < 4; ++i) plane->at[i] = halves[2 * i] | halves[2 * i + 1] << 16;
  });
}
