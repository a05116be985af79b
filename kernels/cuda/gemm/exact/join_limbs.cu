// Adds up cuBLAS's products for the peer cublas_limbs. Sum d holds the products of limbs i and j with i + j = d,
// so its weight is alpha·256^d.
#include "../gemm.cuh"
#include "block.cuh"
#include "modular.cuh"

struct Weights {
  unsigned of_sum[SUMS][2][WEIGHT_WORDS];  // for each of its 16-bit pieces
  unsigned of_signs[WEIGHT_WORDS];          // takes off the 2^31 that makes each sum unsigned
  unsigned of_old[4][WEIGHT_WORDS];
};

// Steps count sums. A block takes EACH·BLOCK_X columns of BLOCK_Y rows. ONES is 1 if the row after the last holds the
// products with a line of ones, 2 if that column does, and else 0.
extern "C" __global__ void __launch_bounds__(BLOCK_X * BLOCK_Y)
    join(const unsigned* __restrict__ sums, long long sum_step, long long row_step, Block block, Word* c,
         const __grid_constant__ Weights weights, Modulus modulus, Sum beta) {
  const int across = ceil_div(block.columns, EACH * BLOCK_X), row = blockIdx.x / across * BLOCK_Y + threadIdx.y;
  const int first = blockIdx.x % across * EACH * BLOCK_X + threadIdx.x;
  if (row >= block.rows) return;
  unsigned values[EACH][SUMS];
  UNROLL for (int i = 0; i < EACH; ++i)
    UNROLL for (int d = 0; d < SUMS; ++d) {
      const int column = min(first + i * BLOCK_X, block.columns - 1);
      const auto at = [&](int row, int column) { return sums[d * sum_step + row * row_step + column]; };
      const unsigned with_ones = ONES == 1 ? at(block.rows, column) : ONES == 2 ? at(row, block.columns) : 0;
      values[i][d] = at(row, column) + 128 * with_ones;
    }
  UNROLL for (int i = 0; i < EACH; ++i) {
    if (first + i * BLOCK_X >= block.columns) return;
    WeightedSum<WEIGHT_WORDS> total;
    total.add(1, weights.of_signs);
    UNROLL for (int d = 0; d < SUMS; ++d) total.add_pieces(values[i][d] ^ 1u << 31, weights.of_sum[d]);
    Word* gmem = block.at(c, row, first + i * BLOCK_X);
    *gmem = finish(total, beta == 0 ? nullptr : gmem, weights.of_old, modulus);
  }
}
