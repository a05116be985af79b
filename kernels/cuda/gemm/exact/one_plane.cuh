// The main loop on plain bytes. It counts k in pairs, as it does for the 16-bit operands that it reads in place.
#pragma once
#include "../tensor_cores/pipeline.cuh"

struct OnePlane {
  static constexpr int PLANES = 1, STAGE_PLANES = 1, SWEEPS = 1, SLAB_DEPTH = 64;
  static INLINE int a_plane(int) { return 0; }
  static INLINE int b_plane(int) { return 0; }
};
