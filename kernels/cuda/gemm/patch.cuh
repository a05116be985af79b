// A thread's TM×TN patch of C, as squares of 4×4, so that four elements move in one instruction.
// The squares are spread over the block's tile, with those of the other threads between them.
#pragma once
#include "gemm.cuh"

constexpr int ROW_STRIDE = BM / TM * 4, COLUMN_STRIDE = BN / TN * 4;

// A patch's COUNT elements of A or B at one depth.
template <int COUNT, int STRIDE>
struct Factors {
  Vector<Sum, 4> fours[COUNT / 4];

  INLINE explicit Factors(const Sum* smem) {
    UNROLL for (int i = 0; i < COUNT / 4; ++i) fours[i] = vector_at<4>(smem + i * STRIDE);
  }

  INLINE Sum operator[](int i) const { return fours[i / 4].at[i % 4]; }
};
using FactorsA = Factors<TM, ROW_STRIDE>;
using FactorsB = Factors<TN, COLUMN_STRIDE>;

// `row` and `column` are those of the patch's first element in C.
INLINE void store_patch(Sum* c, int row, int column, int m, int n, const Sum (&sums)[TM][TN], Sum alpha, Sum beta) {
  UNROLL for (int i = 0; i < TM; ++i)
    UNROLL for (int j = 0; j < TN; j += 4)
      store_four(c, row + i / 4 * ROW_STRIDE + i % 4, column + j / 4 * COLUMN_STRIDE, m, n, &sums[i][j], alpha, beta);
}
