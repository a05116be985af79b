// The main loop that suits the device, and the way from its sums to C.
#pragma once
#include "tiling.cuh"

#if WGMMA
#include "wgmma_pipeline.cuh"
#else
#include "mma_pipeline.cuh"
#endif

// Adds the next `slabs` products to the sums, with one always in flight. `meanwhile` runs beside each.
template <class Scheme, class Meanwhile>
INLINE void accumulate(Pipeline<Scheme>& pipeline, Sums& sums, int slabs, bool keep, Meanwhile meanwhile) {
  pipeline.hand_over(sums);
  for (int slab = 0; slab < slabs; ++slab) {
    pipeline.acquire();
    pipeline.multiply(sums, 0, 0, keep || slab > 0);
    pipeline.template wait<1>();
    if (slab > 0) pipeline.release();
    meanwhile(slab);
  }
  pipeline.template wait<0>();
  pipeline.release();
  pipeline.hand_over(sums);
}

#if BULK_STORE
#define RESULT const __grid_constant__ TensorMap
using Result = const TensorMap&;
#else
#define RESULT Sum*
using Result = Sum*;
#endif

// A thread's sums are scattered over a chunk. They pass through shared memory, to leave it in whole rows:
// by a bulk copy where C's rows start on 16 bytes and beta is 0, or else by the warp itself.
class Output {
  Result c;
  const int m, n;
  const Sum alpha, beta;
  unsigned char* const staging;  // room for two chunks
  int side = 0;

 public:
  INLINE Output(Result c, int m, int n, Sum alpha, Sum beta, unsigned char* staging)
      : c(c), m(m), n(n), alpha(alpha), beta(beta), staging(staging) {}

  INLINE void stage(const Sum* chunk) {
#if BULK_STORE
    if (threadIdx.x % 32 == 0) wait_for_box_stores<1>();
    __syncwarp();
#endif
    UNROLL for (int i = 0; i < CHUNK_SUMS; i += 2)
      vector_at<2>(slot(row_in_chunk(i), column_in_chunk(i))) = {alpha * chunk[i], alpha * chunk[i + 1]};
  }

  // Sends the staged chunk to its place in the tile.
  INLINE void send(const Work& work, int chunk_top, int chunk_left) {
    const int lane = threadIdx.x % 32, top = work.top + chunk_top;
#if BULK_STORE
    show_writes_to_bulk_copies();
    __syncwarp();
    if (lane == 0) store_box(c, work.left + chunk_left, top, shared_address(staging + side));
#else
    __syncwarp();
    const int column = work.left + chunk_left + lane;
    if (column < n && chunk_left + lane < BN) {
      Sum* first = c + work.split * split_pitch(m * n) + 1LL * top * n + column;
      UNROLL for (int start = 0; start < 16; start += 8) {
        Sum results[8];
        UNROLL for (int i = 0; i < 8; ++i) results[i] = *slot(start + i, lane);
        if (beta != 0) {
          UNROLL for (int i = 0; i < 8; ++i)
            if (start + i < m - top) results[i] += beta * first[(start + i) * n];
        }
        UNROLL for (int i = 0; i < 8; ++i)
          if (start + i < m - top) first[(start + i) * n] = results[i];
      }
    }
#endif
    side ^= CHUNK_BYTES;
  }

  // Shared memory must outlive the copies from it.
  INLINE void finish() {
#if BULK_STORE
    if (threadIdx.x % 32 == 0) wait_for_box_stores<0>();
#endif
  }

 private:
  INLINE Sum* slot(int row, int column) const {
    return reinterpret_cast<Sum*>(staging + side + swizzled(row, column / 4)) + column % 4;
  }
};
