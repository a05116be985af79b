// Products modulo 2^32 on the 8-bit tensor cores. With a = Σ aᵢ·2^(8i) and b alike, only the ten byte
// products aᵢ·bⱼ with i + j ≤ 3 survive the modulus. Horner's rule sums them in one accumulator, which
// may wrap: first those with i + j = 3, then shift by 8 bits and add those with i + j = 2, and so on.
#include "tensor_cores/pipeline.cuh"

struct Bytes {
  static constexpr int PLANES = 4, STAGE_PLANES = 1, SWEEPS = 10, SLAB_DEPTH = 128;
  // One hexadecimal digit per sweep, from the right.
  static INLINE int a_plane(int sweep) { return 0x0'10'012'3210LL >> 4 * sweep & 3; }
  static INLINE int b_plane(int sweep) { return 0x0'01'210'0123LL >> 4 * sweep & 3; }
};

TENSOR_KERNEL gemm(OPERAND a, OPERAND b, RESULT c, int m, int n, int k, int splits, Sum alpha, Sum beta) {
  Pipeline<Bytes> pipeline(a, b, m, n, k, splits);
  if (!pipeline.start()) return;
  Output output(c, m, n, alpha, beta, pipeline.staging());

  for (Work work; pipeline.next(work);) {
    Sums sums = {};
#pragma unroll 1
    for (int products = 4; products > 0; --products) {
      UNROLL for (Sum& sum : sums) sum <<= 8;
      accumulate(pipeline, sums, products * work.slabs, true, [](int) {});
    }
    UNROLL for (int chunk = 0; chunk < CHUNKS; ++chunk) {
      output.stage(sums + chunk * CHUNK_SUMS);
      output.send(work, pipeline.chunk_top(chunk), pipeline.chunk_left(chunk));
    }
  }
  output.finish();
}
