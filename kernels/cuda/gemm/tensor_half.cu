// float16 or bfloat16 straight through the tensor cores, into float32. Tiles end so quickly that writing
// them would leave the cores idle, so the last HELD chunks of one tile wait in spare registers and go
// out while the next is multiplied. So do the STAGED chunks before them, from shared memory.
//
// With RUN, this is tensor_promoted: see tensor_cores/promotion.cuh.
#include "tensor_cores/promotion.cuh"

struct Halves {
  static constexpr int PLANES = 1, STAGE_PLANES = 1, SWEEPS = 1, SLAB_DEPTH = 64;
  static INLINE int a_plane(int) { return 0; }
  static INLINE int b_plane(int) { return 0; }
};

constexpr int AT_ONCE = CHUNKS - HELD - STAGED;
static_assert(AT_ONCE >= 0 && STAGED <= 2);

TENSOR_KERNEL gemm(OPERAND a, OPERAND b, RESULT c, int m, int n, int k, int splits, Sum alpha, Sum beta,
                   int wide_tiles MORE_OPERANDS) {
#if WGMMA
  Pipeline<Halves> pipeline(a, b, m, n, k, splits, wide_tiles MORE_MAPS);
#else
  Pipeline<Halves> pipeline(a, b, m, n, k, splits);
#endif
  if (!pipeline.start()) return;
  Output output(c, m, n, alpha, beta, pipeline.staging());

  Sums sums = {}, held;
  Work held_work = {};  // if it began undefined, the compiler could take it for the tile at hand
  int next_to_send = CHUNKS;
  const auto stage_held = [&] {
    output.stage(held);
    // Registers have no addresses, so the queue moves up.
    UNROLL for (int i = CHUNK_SUMS; i < HELD * CHUNK_SUMS; ++i) held[i - CHUNK_SUMS] = held[i];
  };
  const auto is_any_waiting = [&] { return AT_ONCE < CHUNKS && next_to_send < CHUNKS; };
  const auto send_next = [&] {
    if (STAGED == 0) stage_held();
    output.send(held_work, pipeline.chunk_top(next_to_send), pipeline.chunk_left(next_to_send));
    if (STAGED > 0 && next_to_send + STAGED < CHUNKS) stage_held();
    ++next_to_send;
  };

  for (Work work; pipeline.next(work);) {
    const int first = first_run(work.slabs);
    accumulate(pipeline, sums, first, false, [&](int slab) {
      if (is_any_waiting() && slab % PACE == PACE - 1) send_next();
    });
    while (is_any_waiting()) send_next();
    accumulate_further_runs(pipeline, sums, work.slabs - first);

    UNROLL for (int chunk = 0; chunk < AT_ONCE + STAGED; ++chunk) {
      output.stage(sums + chunk * CHUNK_SUMS);
      if (chunk < AT_ONCE) output.send(work, pipeline.chunk_top(chunk), pipeline.chunk_left(chunk));
    }
    UNROLL for (int i = 0; i < HELD * CHUNK_SUMS; ++i) held[i] = sums[(CHUNKS - HELD) * CHUNK_SUMS + i];
    held_work = work;
    next_to_send = AT_ONCE;
  }
  while (is_any_waiting()) send_next();

#if TAIL_BN < BN
  for (Work work; pipeline.next_in_tail(work);) {
    Sum narrow[TAIL_BN / 32 * CHUNK_SUMS] = {};
    accumulate(pipeline, narrow, ceil_div(work.slabs, 2), false, [](int) {});  // two slabs to a stage
    UNROLL for (int chunk = 0; chunk < TAIL_BN / 32; ++chunk) {
      output.stage(narrow + chunk * CHUNK_SUMS);
      output.send(work, pipeline.chunk_top(chunk), pipeline.chunk_left(chunk));
    }
  }
#endif
  output.finish();
}
