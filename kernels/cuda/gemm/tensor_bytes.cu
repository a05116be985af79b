// Bytes times bytes, or bytes times 32-bit words, on the 8-bit tensor cores. The bytes are read where they lie.
// The words are cut into four planes, which stand side by side as columns: a chunk of 32 sums holds the four planes
// of 8 columns. So the bytes pass through the main loop once, and each thread has all the parts of its results.
//
// Here A is always the operand of bytes. If it came as B, this computes the transpose of C (IS_TRANSPOSED).
#include "exact/one_plane.cuh"
#include "exact/store_two.cuh"

// C has `columns` columns, and the main loop sees n.
TENSOR_KERNEL gemm(OPERAND a, OPERAND b, Sum* c, int m, int n, int pairs, int splits, Sum alpha, Sum beta,
                   int columns) {
  Pipeline<OnePlane> pipeline(a, b, m, n, pairs, splits);
  if (!pipeline.start()) return;

  Sums sums = {};
  for (Work work; pipeline.next(work);) {
    accumulate(pipeline, sums, work.slabs, false, [](int) {});
    Sum* const share = c + (work.split ? work.split * split_pitch(m * columns) : 0);
    UNROLL for (int chunk = 0; chunk < CHUNKS; ++chunk)
      UNROLL for (int i = 0; i < CHUNK_SUMS / B_PLANES; i += 2) {
        Sum two[2] = {};
        UNROLL for (int plane = 0; plane < B_PLANES; ++plane)
          UNROLL for (int j = 0; j < 2; ++j) two[j] += sums[chunk * CHUNK_SUMS + 4 * plane + i + j] << 8 * plane;
        const int row = work.top + pipeline.chunk_top(chunk) + row_in_chunk(i);
        const int column = (work.left + pipeline.chunk_left(chunk)) / B_PLANES + column_in_chunk(i);
        if (row >= m || column >= columns) continue;
        if constexpr (IS_TRANSPOSED) {
          UNROLL for (int j = 0; j < 2; ++j)
            if (column + j < columns) store_result(share + 1LL * (column + j) * m + row, two[j], alpha, beta);
        } else {
          store_two(share + 1LL * row * columns + column, columns % 2 == 0, columns - column, two, alpha, beta);
        }
      }
  }
}
