// float16 or bfloat16, which the tensor cores read from the ring as it is.
#pragma once
#include "ring.cuh"

// sums = the products of the next `steps` stages, with one always in flight.
INLINE void multiply_run(Sums& sums, Ring& ring, int steps) {
  // An instruction takes 32 bytes along a row, or 16 rows where they run across k. Descriptors count in 16 bytes.
  constexpr int A_STRIDE = A_ACROSS_K ? 128 : 2, B_STRIDE = B_ACROSS_K ? 128 : 2;
  const int group = __shfl_sync(~0u, threadIdx.x / 128, 0);  // tells the compiler that a warp agrees on it
  unsigned in_use = 0;
  __builtin_assume(steps > 0);  // or else the assembler serialises wgmma
  pin(sums);
#pragma unroll 1
  for (int step = 0; step < steps; ++step, ring.advance()) {
    const auto from_a = describe_operand(shared_address(ring.slabs()) + group * 64 * 128);
    const auto from_b = describe_operand(shared_address(ring.slabs()) + A_BYTES);
    ring.wait_until_full();
    wgmma_fence();
    UNROLL for (int i = 0; i < 4 * STAGE_SLABS; ++i) {
      const int slab = i / 4 * SLAB_BYTES / 16;
      wgmma(sums, from_a + slab + i % 4 * A_STRIDE, from_b + slab + i % 4 * B_STRIDE, step > 0 || i > 0);
    }
    wgmma_commit();
    wgmma_wait<1>();
    if (step > 0) release(in_use);
    in_use = ring.empty();
  }
  wgmma_wait<0>();
  release(in_use);
  pin(sums);
}

// With RUN, the sums leave the tensor cores after that many slabs, as in tensor_cores/promotion.cuh.
INLINE void multiply(Sums& total, Ring& ring, int steps) {
  static_assert(RUN % STAGE_SLABS == 0);
  UNROLL for (float& each : total) each = 0;
  if constexpr (RUN == 0) {
    multiply_run(total, ring, steps);
  } else {
    Sums sums = {};
    for (; steps > 0; steps -= RUN / STAGE_SLABS) {
      multiply_run(sums, ring, min(steps, RUN / STAGE_SLABS));
      UNROLL for (int i = 0; i < BN / 2; ++i) total[i] += sums[i];
    }
  }
}
