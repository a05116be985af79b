// Finishes matvec.cu's product where there is a modulus: adds each line's shares of k, and reduces their sum.
#include "../../ptx.cuh"
#include "../gemm.cuh"
#include "long_sum.cuh"

struct Weights {
  unsigned of_sum[3][4][WEIGHT_WORDS];  // for each 16 bits of each word
  unsigned of_old[4][WEIGHT_WORDS];
};

extern "C" __global__ void __launch_bounds__(BLOCK_X)
    reduce(int lines, int splits, const LongSum* shares, Word* c, const __grid_constant__ Weights weights,
           Modulus modulus, Sum beta) {
  const unsigned line = blockIdx.x * BLOCK_X + threadIdx.x;
  wait_for_earlier_passes();
  if (line >= lines) return;
  LongSum sum = {};
#pragma unroll 8
  for (int split = 0; split < splits; ++split) sum += shares[split * split_pitch(lines) + line];
  WeightedSum<WEIGHT_WORDS> total;
  UNROLL for (int i = 0; i < 3; ++i) total.add_pieces(sum.words[i], weights.of_sum[i]);
  c[line] = finish(total, beta == 0 ? nullptr : c + line, weights.of_old, modulus);
}
