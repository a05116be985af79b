// One level of Strassen's method: seven products of quarters in place of eight. Modulo 2^32 it is exact.
// `pack` forms the seven pairs of factors as it splits them into bytes, and lays them end to end along k.
// tensor.cu takes them for seven shares of k, and `combine` adds the products up into C's quarters.
#include "bytes.cuh"

// first + sign·second. A quarter's number is 2·(its half of the lines) + (its half of k).
struct Factor {
  int first, sign, second;
};
__constant__ Factor FACTORS[7][2] = {
    {{0, +1, 3}, {0, +1, 3}},  // (A11 + A22)·(B11 + B22)
    {{2, +1, 3}, {0, 0, 0}},   // (A21 + A22)·B11
    {{0, 0, 0}, {2, -1, 3}},   // A11·(B12 − B22)
    {{3, 0, 0}, {1, -1, 0}},   // A22·(B21 − B11)
    {{0, +1, 1}, {3, 0, 0}},   // (A11 + A12)·B22
    {{2, -1, 0}, {0, +1, 2}},  // (A21 − A11)·(B11 + B12)
    {{1, -1, 3}, {1, +1, 3}},  // (A12 − A22)·(B21 + B22)
};

extern "C" __global__ void __launch_bounds__(BLOCK_X)
    pack(int m, int n, int k, const Bits* a, const Bits* b, int a_blocks, Piece* packed_a, Piece* packed_b,
         int half_m, int half_n, int half_slabs) {
  // The seven blocks that read the same four tiles run together, so that each is fetched once.
  const int product = blockIdx.x % 7;
  BytePacker packer(half_m, half_n, half_slabs, blockIdx.x / 7, a_blocks / 7);
  const Factor factor = FACTORS[product][packer.is_b];

  BytePacker::Share first, second = {};
  const auto read = [&](BytePacker::Share& share, int quarter) {
    packer.read(share, m, n, k, a, b, quarter / 2 * packer.lines, quarter % 2 * half_slabs * 128);
  };
  read(first, factor.first);
  if (factor.sign != 0) read(second, factor.second);
  UNROLL for (int i = 0; i < BytePacker::SHARE; ++i) first[i] += factor.sign * second[i];

  packer.slab += product * half_slabs;
  write_bytes(packer, first, packed_a, packed_b);
}

// half_n is a multiple of four.
extern "C" __global__ void __launch_bounds__(BLOCK_X)
    combine(int m, int n, int half_m, int half_n, Sum alpha, const Sum* products, Sum beta, Sum* c) {
  const int first = (blockIdx.x * BLOCK_X + threadIdx.x) * 4, row = first / half_n, column = first % half_n;
  wait_for_earlier_passes();
  if (row >= half_m) return;

  Vector<Sum, 4> p[7];
  UNROLL for (int i = 0; i < 7; ++i) p[i] = vector_at<4>(products + i * split_pitch(half_m * half_n) + first);
  Sum quarters[4][4];
  UNROLL for (int i = 0; i < 4; ++i) {
    quarters[0][i] = p[0].at[i] + p[3].at[i] - p[4].at[i] + p[6].at[i];
    quarters[1][i] = p[2].at[i] + p[4].at[i];
    quarters[2][i] = p[1].at[i] + p[3].at[i];
    quarters[3][i] = p[0].at[i] - p[1].at[i] + p[2].at[i] + p[5].at[i];
  }
  UNROLL for (int i = 0; i < 4; ++i)
    store_four(c, row + i / 2 * half_m, column + i % 2 * half_n, m, n, quarters[i], alpha, beta);
}
