// Adds the 7 or 49 products of Strassen's method up into C.
#include "../../ptx.cuh"
#include "../gemm.cuh"
#include "strassen.cuh"

constexpr int OUTER_PRODUCTS = STRASSEN == 2 ? 7 : 1, PARTS = STRASSEN == 2 ? 16 : 4;

template <class Product>
INLINE Sum quarter_from(int quarter, Product product) {
  const auto term = [&](int i) { return product(strassen_term(quarter, i)); };
  return term(0) + term(1) + term(2) - term(3);
}

// `rows` and `columns` are those of a part.
extern "C" __global__ void __launch_bounds__(BLOCK_X)
    join(int m, int n, int rows, int columns, Sum alpha, const Sum* products, Sum beta, Sum* c) {
  const int first = (blockIdx.x * BLOCK_X + threadIdx.x) * 4, row = first / columns, column = first % columns;
  wait_for_earlier_passes();
  if (row >= rows) return;

  Sum quarters[OUTER_PRODUCTS][4][4];
  UNROLL for (int outer = 0; outer < OUTER_PRODUCTS; ++outer) {
    Vector<Sum, 4> fours[7];
    UNROLL for (int inner = 0; inner < 7; ++inner)
      fours[inner] = vector_at<4>(products + (7 * outer + inner) * split_pitch(rows * columns) + first);
    UNROLL for (int quarter = 0; quarter < 4; ++quarter)
      UNROLL for (int i = 0; i < 4; ++i)
        quarters[outer][quarter][i] = quarter_from(quarter, [&](int inner) { return fours[inner].at[i]; });
  }
  UNROLL for (int part = 0; part < PARTS; ++part) {
    Sum sums[4];
    UNROLL for (int i = 0; i < 4; ++i) {
      const auto of_outer = [&](int outer) { return quarters[outer % OUTER_PRODUCTS][part % 4][i]; };
      sums[i] = STRASSEN == 2 ? quarter_from(part / 4, of_outer) : of_outer(0);
    }
    store_four(c, row + row_of_part(part) * rows, column + column_of_part(part) * columns, m, n, sums, alpha, beta);
  }
}
