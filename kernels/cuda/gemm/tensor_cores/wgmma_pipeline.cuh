// Hopper's main loop. Blocks persist and walk over the tiles. In each, one producer thread keeps a ring of
// STAGES slabs filled by bulk copies, and two consumer warpgroups multiply them, 64 rows each.
//
//   producer:  wait empty[s] → expect bytes on full[s] → bulk copies
//   consumers: wait full[s] → wgmma → arrive on empty[s]
//
// The blocks of a cluster need the same slab of B, so each fetches a part and sends it to all.
#pragma once
#include "../../hopper.cuh"
#include "tiling.cuh"

#define OPERAND const __grid_constant__ TensorMap
#if CLUSTER > 1
#define TENSOR_KERNEL extern "C" __global__ void __cluster_dims__(CLUSTER) __launch_bounds__(BLOCK_X, 1)
#else
#define TENSOR_KERNEL extern "C" __global__ void __launch_bounds__(BLOCK_X, 1)
#endif

static_assert(BLOCK_X == (WARPS + 4) * 32 && BN % 16 == 0 && (!B_ACROSS_K || BN % 64 == 0));

template <class Scheme>
class Pipeline {
  static constexpr int A_BYTES = BM * SLAB_BYTES, B_BYTES = BN * SLAB_BYTES;
  static constexpr int B_START = Scheme::STAGE_PLANES * A_BYTES;
  static constexpr int STAGE_BYTES = Scheme::STAGE_PLANES * (A_BYTES + B_BYTES);
  static constexpr int STAGING_START = STAGES * STAGE_BYTES;
  static constexpr int BARRIERS_START = STAGING_START + WARPS * 2 * CHUNK_BYTES;

  struct Cursor {
    int stage = 0, parity = 0;
    INLINE void advance() {
      if (++stage == STAGES) stage = 0, parity ^= 1;
    }
  };

  const TensorMap &a, &b;
  const Schedule schedule;
  const unsigned smem = shared_address(dynamic_shared_memory());
  const int warp = __shfl_sync(~0u, threadIdx.x / 32, 0);  // tells the compiler that a warp agrees on it
  int next_index = blockIdx.x / CLUSTER;
  Cursor cursor;
  int current = 0, oldest = 0;  // of the stages that this consumer holds

 public:
  INLINE Pipeline(const TensorMap& a, const TensorMap& b, int m, int n, int k, int splits)
      : a(a), b(b), schedule(m, n, ceil_div(k, Scheme::SLAB_DEPTH), splits) {}

  // Whether this thread is a consumer. Any other returns only when its work is done.
  INLINE bool start() {
    let_next_pass_start();
    if (threadIdx.x == 0) {
      prefetch(a);
      prefetch(b);
      for (int stage = 0; stage < STAGES; ++stage) {
        init_barrier(full(stage), 1);
        init_barrier(empty(stage), WARPS * CLUSTER);
      }
      publish_barriers();
    }
    if constexpr (CLUSTER > 1) sync_cluster(); else __syncthreads();
    wait_for_earlier_passes();
    if (warp >= WARPS) {
      shrink_registers_to<40>();
      if (threadIdx.x == WARPS * 32) produce();
      return false;
    }
    grow_registers_to<232>();
    return true;
  }

  INLINE bool next(Work& work) {
    if (next_index >= schedule.count()) return false;
    work = schedule.at(next_index);
    next_index += gridDim.x / CLUSTER;
    return true;
  }

  INLINE void acquire() {
    wait_for_phase(full(cursor.stage), cursor.parity);
    current = cursor.stage;
    cursor.advance();
  }

  // Starts sums = A·B + (keep ? sums : 0) on two planes of the slab that was last acquired.
  INLINE void multiply(Sums& sums, int a_plane, int b_plane, bool keep) {
    const unsigned stage = smem + current * STAGE_BYTES;
    const auto from_a = describe_operand(stage + a_plane * A_BYTES + warp / 4 * 64 * SLAB_BYTES);
    const auto from_b = describe_operand(stage + B_START + b_plane * B_BYTES);
    // A step is 32 bytes along a row, or 16 rows where they run across k. Descriptors count in 16 bytes.
    constexpr int A_STEP = A_ACROSS_K ? 128 : 2, B_STEP = B_ACROSS_K ? 128 : 2;
    wgmma_fence();
    UNROLL for (int i = 0; i < 4; ++i) wgmma(sums, from_a + i * A_STEP, from_b + i * B_STEP, keep || i > 0);
    wgmma_commit();
  }

  // Until all but the last PENDING products are done.
  template <int PENDING>
  INLINE void wait() { wgmma_wait<PENDING>(); }

  // Between a product and any other use of its sums, on either side.
  INLINE void hand_over(Sums& sums) { pin(sums); }

  // Gives the oldest slab that this warp holds back to the producers.
  INLINE void release() {
    const int lane = threadIdx.x % 32;
    if (lane < CLUSTER) {
      if constexpr (CLUSTER > 1) arrive_in_block(empty(oldest), lane); else arrive(empty(oldest));
    }
    if (++oldest == STAGES) oldest = 0;
  }

  INLINE int chunk_top(int) const { return warp * 16; }
  INLINE int chunk_left(int chunk) const { return chunk * 32; }
  INLINE unsigned char* staging() const { return dynamic_shared_memory() + STAGING_START + warp * 2 * CHUNK_BYTES; }

 private:
  INLINE unsigned full(int stage) const { return smem + BARRIERS_START + stage * 16; }
  INLINE unsigned empty(int stage) const { return full(stage) + 8; }

  INLINE void produce() {
    for (Work work; next(work);) {
      for (int sweep = 0; sweep < Scheme::SWEEPS; ++sweep) {
        for (int slab = work.first_slab; slab < work.first_slab + work.slabs; ++slab, cursor.advance()) {
          const unsigned stage = smem + cursor.stage * STAGE_BYTES, barrier = full(cursor.stage);
          wait_for_phase(empty(cursor.stage), cursor.parity ^ 1);
          arrive_expecting(barrier, STAGE_BYTES);
          UNROLL for (int i = 0; i < Scheme::STAGE_PLANES; ++i) {
            load<BM, 1, A_PACKED, A_ACROSS_K>(stage + i * A_BYTES, a, work.top, slab, Scheme::a_plane(sweep) + i,
                                              barrier);
            load<BN, CLUSTER, B_PACKED, B_ACROSS_K>(stage + B_START + i * B_BYTES, b, work.left, slab,
                                                    Scheme::b_plane(sweep) + i, barrier);
          }
        }
      }
    }
    // The block must outlive the other blocks' arrivals at its barriers.
    if constexpr (CLUSTER > 1) {
      for (int i = 0; i < STAGES; ++i, cursor.advance()) wait_for_phase(empty(cursor.stage), cursor.parity ^ 1);
    }
  }

  // This block's share of a slab that BLOCKS blocks need.
  template <int LINES, int BLOCKS, bool PACKED, bool ACROSS_K>
  static INLINE void load(unsigned target, const TensorMap& map, int first_line, int slab, int plane,
                          unsigned barrier) {
    constexpr int BOX_LINES = ACROSS_K ? 64 : LINES / BLOCKS;
    const int depth = slab * Scheme::SLAB_DEPTH;
    UNROLL for (int round = 0; round < LINES; round += BLOCKS * BOX_LINES) {
      const int offset = round + blockIdx.x % BLOCKS * BOX_LINES, line = first_line + offset;
      if (offset >= LINES) break;
      load_box<BLOCKS>(target + offset * SLAB_BYTES, map, PACKED ? 0 : ACROSS_K ? line : depth,
                       ACROSS_K ? depth : line, PACKED ? slab * Scheme::PLANES + plane : 0, barrier);
    }
  }
};
