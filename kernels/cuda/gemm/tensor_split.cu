// float32 accuracy on the float16 tensor cores, after Ootomo and Yokota (2022). With x = high + low, both
// float16, a·b is high·high + high·low + low·high to within float32's rounding. Tensor cores truncate as
// they add, so the high products leave them after every slab, to be summed by ordinary additions.
//
// Passes: line_ranges.cu → pack_split.cu → this → repair.cu, for what float16's range cannot hold.
#include "tensor_cores/pipeline.cuh"
#include "tensor_cores/scaling.cuh"

struct HighAndLow {
  static constexpr int PLANES = 2, STAGE_PLANES = 2, SWEEPS = 1, SLAB_DEPTH = 64;
  static INLINE int a_plane(int) { return 0; }
  static INLINE int b_plane(int) { return 0; }
};
constexpr int HIGH = 0, LOW = 1;
static_assert(BN % 32 == 0);

// Undoes the scaling of a chunk, and tells whether all of it can be trusted.
INLINE bool unscale(float* chunk, int top, int left, int m, int n, const LineScale* scales) {
  bool is_trusted = true;
  UNROLL for (int i = 0; i < CHUNK_SUMS; ++i) {
    const int row = top + row_in_chunk(i), column = left + column_in_chunk(i);
    const LineScale of_row = scales[min(row, m - 1)], of_column = (scales + m)[min(column, n - 1)];
    is_trusted &= fabsf(chunk[i]) >= of_row.doubt + of_column.doubt | row >= m | column >= n;
    chunk[i] = ldexpf(chunk[i], of_row.exponent + of_column.exponent);
  }
  return __all_sync(~0u, is_trusted);
}

TENSOR_KERNEL gemm(OPERAND a, OPERAND b, RESULT c, int m, int n, int k, int splits, float alpha, float beta,
                   const LineScale* scales, bool* needs_repair) {
  Pipeline<HighAndLow> pipeline(a, b, m, n, k, splits);
  if (!pipeline.start()) return;
  Output output(c, m, n, alpha, beta, pipeline.staging());

  for (Work work; pipeline.next(work);) {
    Sums total = {}, high = {}, cross = {};
    pipeline.hand_over(cross);
    for (int slab = 0; slab < work.slabs; ++slab) {
      pipeline.acquire();
      pipeline.hand_over(high);
      pipeline.multiply(high, HIGH, HIGH, false);
      pipeline.multiply(cross, HIGH, LOW, true);
      pipeline.multiply(cross, LOW, HIGH, true);
      pipeline.wait<2>();  // the additions below run beside the cross products
      if (slab > 0) pipeline.release();
      pipeline.hand_over(high);
      UNROLL for (int i = 0; i < CHUNKS * CHUNK_SUMS; ++i) total[i] += high[i];
    }
    pipeline.wait<0>();
    pipeline.release();
    pipeline.hand_over(cross);
    UNROLL for (int i = 0; i < CHUNKS * CHUNK_SUMS; ++i) total[i] += cross[i] * (1 / LOW_SCALE);

    UNROLL for (int chunk = 0; chunk < CHUNKS; ++chunk) {
      const int top = work.top + pipeline.chunk_top(chunk), left = work.left + pipeline.chunk_left(chunk);
      const bool is_trusted = unscale(total + chunk * CHUNK_SUMS, top, left, m, n, scales);
      if (threadIdx.x % 32 == 0 && top < m && left < n) needs_repair[flag_index(top, left, n)] = !is_trusted;
      if (is_trusted) {  // or else C keeps its old values, which beta may need
        output.stage(total + chunk * CHUNK_SUMS);
        output.send(work, pipeline.chunk_top(chunk), pipeline.chunk_left(chunk));
      }
    }
  }
  output.finish();
}
