// float16 or bfloat16 straight through the tensor cores, into float32. Tiles end so quickly that writing
// them would leave the cores idle, so the last HELD chunks of one tile wait in spare registers and go
// out while the next is multiplied.
#include "tensor_cores/pipeline.cuh"

struct Halves {
  static constexpr int PLANES = 1, STAGE_PLANES = 1, SWEEPS = 1, SLAB_DEPTH = 64;
  static INLINE int a_plane(int) { return 0; }
  static INLINE int b_plane(int) { return 0; }
};

constexpr int AT_ONCE = CHUNKS - HELD;
static_assert(AT_ONCE >= 0);

TENSOR_KERNEL gemm(OPERAND a, OPERAND b, RESULT c, int m, int n, int k, int splits, Sum alpha, Sum beta) {
  Pipeline<Halves> pipeline(a, b, m, n, k, splits);
  if (!pipeline.start()) return;
  Output output(c, m, n, alpha, beta, pipeline.staging());

  Sums sums = {}, held;
  Work held_work;
  int next_held = CHUNKS;
  const auto send_held = [&] {
    output.stage(held);
    output.send(held_work, pipeline.chunk_top(next_held), pipeline.chunk_left(next_held));
    ++next_held;
    // Registers have no addresses, so the queue moves up.
    UNROLL for (int i = CHUNK_SUMS; i < HELD * CHUNK_SUMS; ++i) held[i - CHUNK_SUMS] = held[i];
  };

  for (Work work; pipeline.next(work);) {
    accumulate(pipeline, sums, work.slabs, false, [&](int slab) {
      if (HELD > 0 && next_held < CHUNKS && slab % PACE == PACE - 1) send_held();
    });
    while (HELD > 0 && next_held < CHUNKS) send_held();

    UNROLL for (int chunk = 0; chunk < AT_ONCE; ++chunk) {
      output.stage(sums + chunk * CHUNK_SUMS);
      output.send(work, pipeline.chunk_top(chunk), pipeline.chunk_left(chunk));
    }
    UNROLL for (int i = 0; i < HELD * CHUNK_SUMS; ++i) held[i] = sums[AT_ONCE * CHUNK_SUMS + i];
    held_work = work;
    next_held = AT_ONCE;
  }
  while (HELD > 0 && next_held < CHUNKS) send_held();
  output.finish();
}
