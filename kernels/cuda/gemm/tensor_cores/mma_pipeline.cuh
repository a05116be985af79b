// The main loop for compute capability 8.0 and up, with the interface of wgmma_pipeline.cuh. A block takes
// one tile. All its threads copy slabs into a ring of STAGES, and its 4×2 warps multiply them by mma.sync.
#pragma once
#include "tiling.cuh"

#define OPERAND const unsigned char*
#define MORE_OPERANDS
#ifndef PROMOTES_AT_ONCE  // for a slab that starts a sum: see tensor_launch.promoting_short_sums
#define PROMOTES_AT_ONCE 0
#endif
#define TENSOR_KERNEL extern "C" __global__ void __launch_bounds__(BLOCK_X)

static_assert(BLOCK_X == WARPS * 32 && BN % 64 == 0 && CLUSTER == 1 && !A_ACROSS_K && !B_ACROSS_K);
static_assert(ROW_STEP == 1 && !HAS_TAIL);

template <class Scheme>
class Pipeline {
  static constexpr int A_BYTES = BM * SLAB_BYTES, B_BYTES = BN * SLAB_BYTES;
  static constexpr int B_START = Scheme::STAGE_PLANES * A_BYTES;
  static constexpr int STAGE_BYTES = Scheme::STAGE_PLANES * (A_BYTES + B_BYTES);

  const unsigned char *a, *b;
  const int m, n, k;
  const Work own;
  const unsigned smem = shared_address(dynamic_shared_memory());
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  int current = STAGES - 1, next_sweep = 0, next_slab = 0;
  bool is_taken = false;

 public:
  INLINE Pipeline(const unsigned char* a, const unsigned char* b, int m, int n, int k, int splits)
      : a(a), b(b), m(m), n(n), k(k), own(Schedule(m, n, ceil_div(k, Scheme::SLAB_DEPTH), splits).at(blockIdx.x)) {}

  INLINE bool start() { return start([] { return true; }); }

  template <class IsNeeded>
  INLINE bool start(IsNeeded is_needed) {
    let_next_pass_start();
    wait_for_earlier_passes();
    if (!is_needed()) return false;
    for (int stage = 0; stage < STAGES - 1; ++stage) request(stage);
    return true;
  }

  INLINE bool next(Work& work) {
    work = own;
    return is_taken = !is_taken;
  }

  INLINE void acquire() {
    wait_for_copies<STAGES - 2>();
    __syncthreads();
    request(current);
    current = current == STAGES - 1 ? 0 : current + 1;
  }

  INLINE void multiply(Sums& sums, int a_plane, int b_plane, bool keep) {
    if (!keep) {
      UNROLL for (Sum& sum : sums) sum = 0;
    }
    const unsigned from_a = smem + current * STAGE_BYTES + a_plane * A_BYTES;
    const unsigned from_b = smem + current * STAGE_BYTES + B_START + b_plane * B_BYTES;
    UNROLL for (int piece = 0; piece < 8; piece += 2) {
      unsigned rows[2][4], columns[4];
      UNROLL for (int i = 0; i < 2; ++i)
        load_fragments(rows[i], from_a + swizzled(chunk_top(i) + lane % 16, piece + lane / 16));
      UNROLL for (int j = 0; j < BN / 2; j += 16) {
        const int column = chunk_left(0) + j + lane / 16 * 8 + lane % 8;
        load_fragments(columns, from_b + swizzled(column, piece + lane / 8 % 2));
        UNROLL for (int i = 0; i < 2; ++i) {
          Sum* first = sums + (j / 32 * 2 + i) * CHUNK_SUMS + j % 32 / 2;
          add_product(first, rows[i], columns[0], columns[1], keep);
          add_product(first + 4, rows[i], columns[2], columns[3], keep);
        }
      }
    }
  }

  // Products are done when they return, and `acquire` frees the slab before.
  template <int PENDING>
  INLINE void wait() {
    if constexpr (PENDING == 0) __syncthreads();  // the ring is about to serve as `staging`
  }
  INLINE void hand_over(Sums&) {}
  INLINE void release() {}

  INLINE int chunk_top(int chunk) const { return warp / 2 * 32 + chunk % 2 * 16; }
  INLINE int chunk_left(int chunk) const { return warp % 2 * (BN / 2) + chunk / 2 * 32; }
  INLINE unsigned char* staging() const { return dynamic_shared_memory() + warp * 2 * CHUNK_BYTES; }

 private:
  static INLINE void add_product(Sum* sums, const unsigned (&rows)[4], unsigned first, unsigned second, bool keep) {
    if (keep || !PROMOTES_AT_ONCE) return mma_sync(sums, rows, first, second);
    Sum fresh[4] = {};
    mma_sync(fresh, rows, first, second);
    UNROLL for (int i = 0; i < 4; ++i) sums[i] += fresh[i];
  }

  INLINE void request(int stage) {
    if (next_sweep < Scheme::SWEEPS) {
      const unsigned target = smem + stage * STAGE_BYTES;
      UNROLL for (int i = 0; i < Scheme::STAGE_PLANES; ++i) {
        load<BM, A_PACKED>(target + i * A_BYTES, a, own.top, m, Scheme::a_plane(next_sweep) + i);
        load<BN, B_PACKED>(target + B_START + i * B_BYTES, b, own.left, n, Scheme::b_plane(next_sweep) + i);
      }
      if (++next_slab == own.slabs) next_slab = 0, ++next_sweep;
    }
    commit_copies();
  }

  // Past the last line it reads that line again, for results that nobody stores.
  template <int LINES, bool PACKED>
  INLINE void load(unsigned target, const unsigned char* matrix, int first_line, int lines, int plane) const {
    const int piece = threadIdx.x % 8;
    const long long slab = own.first_slab + next_slab;
    const long long pitch = PACKED ? SLAB_BYTES : 1LL * k * (SLAB_BYTES / Scheme::SLAB_DEPTH);
    const long long start = (PACKED ? (slab * Scheme::PLANES + plane) * lines : slab) * SLAB_BYTES + piece * 16;
    const bool is_inside = PACKED || start < pitch;
    if constexpr (STACKED) matrix += own.split * pitch * lines * (PACKED ? own.slabs * Scheme::PLANES : 1);
    UNROLL for (int round = 0; round < LINES; round += BLOCK_X / 8) {
      const int line = round + threadIdx.x / 8;
      const unsigned char* gmem = matrix + min(first_line + line, lines - 1) * pitch + (is_inside ? start : 0);
      copy_async<16>(target + swizzled(line, piece), gmem, is_inside);
    }
  }
};
