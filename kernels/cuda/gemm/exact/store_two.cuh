// The way to C for sums that leave the tensor cores' registers directly.
#pragma once
#include "../gemm.cuh"

// Two neighbours in a row of C, or one where the row has only `columns_left`. They leave together if `is_aligned`.
INLINE void store_two(Sum* gmem, bool is_aligned, int columns_left, const Sum* sums, Sum alpha, Sum beta) {
  if (is_aligned) {
    Vector<Sum, 2> results = {alpha * sums[0], alpha * sums[1]};
    if (beta != 0) {
      const Vector<Sum, 2> old = vector_at<2>(gmem);
      UNROLL for (int i = 0; i < 2; ++i) results.at[i] += beta * old.at[i];
    }
    vector_at<2>(gmem) = results;
  } else {
    store_result(gmem, sums[0], alpha, beta);
    if (columns_left > 1) store_result(gmem + 1, sums[1], alpha, beta);
  }
}
