// Tensor cores truncate as they add, so the error of a long sum grows with its length. For float32's accuracy,
// the sums are promoted after each run of RUN slabs: ordinary additions, which round, move them to a total.
// With RUN = 0 there is a single run.
#pragma once
#include "pipeline.cuh"

static_assert(RUN == 0 || !HAS_TAIL);

// The second warpgroup's first run is shorter, so that one multiplies while the other promotes.
INLINE int first_run(int slabs) {
  if constexpr (RUN == 0) return slabs;
  const bool is_second = WGMMA && slabs > RUN && __shfl_sync(~0u, threadIdx.x / 128, 0);
  const int run = min(slabs, is_second ? ceil_div(RUN, 2) : RUN);
  __builtin_assume(run > 0);  // or else the assembler serialises wgmma
  return run;
}

// The sums hold the first run's products, and in the end those of `slabs` more slabs too.
template <class Scheme>
INLINE void accumulate_further_runs(Pipeline<Scheme>& pipeline, Sums& sums, int slabs) {
  if constexpr (RUN > 0) {
    Sums total = {};
#pragma unroll 1
    for (; slabs > 0; slabs -= RUN) {
      UNROLL for (int i = 0; i < CHUNKS * CHUNK_SUMS; ++i) total[i] += sums[i];
      const int run = min(slabs, RUN);
      __builtin_assume(run > 0);
      accumulate(pipeline, sums, run, false, [](int) {});
    }
    UNROLL for (int i = 0; i < CHUNKS * CHUNK_SUMS; ++i) sums[i] += total[i];
  }
}
