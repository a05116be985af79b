// The main loop of warp_tiled.cu, which tensor_cores/repair.cu shares.
#pragma once
#include "../ptx.cuh"
#include "gemm.cuh"

constexpr int LANES_M = 4, LANES_N = 8, WM = LANES_M * TM, WN = LANES_N * TN;
constexpr int THREADS = BM / WM * (BN / WN) * 32;
static_assert(THREADS == BLOCK_X && BM % WM == 0 && BN % WN == 0 && TM % 4 == 0 && TN % 4 == 0);
static_assert(BK % 8 == 0 && STAGES >= 2);

// Copies slabs of A or B into shared memory as [depth][line], WIDTH elements at a time.
// Past the matrix's last line it reads that line again, for results that nobody stores.
// Where WIDTH does not divide the number of lines, the matrix is a copy that was padded until it does.
template <int LINES, bool ALONG_K, int WIDTH>
struct Loader {
  // Along k, a warp copies 8 depths of 4 lines, and the padding gives each its own bank.
  static constexpr int PITCH = LINES + 4 * ALONG_K, SLAB = BK * PITCH;
  static constexpr int LINE_THREADS = ALONG_K ? THREADS / 8 : LINES / WIDTH < THREADS ? LINES / WIDTH : THREADS;
  static constexpr int DEPTH_STEP = THREADS / LINE_THREADS, LINE_STEP = LINE_THREADS * WIDTH;
  static_assert(LINES % LINE_STEP == 0 && BK % DEPTH_STEP == 0 && !(ALONG_K && WIDTH > 1));

  const Sum* matrix;
  int depth, depth_stride, offsets[LINES / LINE_STEP];
  unsigned smem;

  INLINE Loader(const Sum* whole, int first_line, int lines, int k, int first_depth, const Sum* stages) {
    const int line = (ALONG_K ? threadIdx.x / 8 : threadIdx.x % LINE_THREADS) * WIDTH;
    depth = ALONG_K ? threadIdx.x % 8 : threadIdx.x / LINE_THREADS;
    depth_stride = ALONG_K ? 1 : lines;
    matrix = whole + first_depth * depth_stride;
    UNROLL for (int i = 0; i < LINES / LINE_STEP; ++i)
      offsets[i] = min(first_line + line + i * LINE_STEP, lines - WIDTH) * (ALONG_K ? k : 1) + depth * depth_stride;
    smem = shared_address(stages + depth * PITCH + line);
  }

  // Zeros take the place of what lies deeper than `depths`.
  template <bool IS_WHOLE>
  INLINE void load(int slab, int stage, int depths = BK) const {
    UNROLL for (int j = 0; j < BK; j += DEPTH_STEP) {
      const Sum* gmem = matrix + slab * BK * depth_stride + j * depth_stride;
      const bool is_inside = IS_WHOLE || depth + j < depths;
      UNROLL for (int i = 0; i < LINES / LINE_STEP; ++i)
        copy_async<WIDTH * sizeof(Sum)>(smem + (stage * SLAB + j * PITCH + i * LINE_STEP) * sizeof(Sum),
                                        is_inside ? gmem + offsets[i] : matrix, is_inside);
    }
  }
};

// A thread's TM×TN sums: squares of 4×4, interleaved with those of its warp.
struct Patch {
  int row, column;  // of the first square, within the block's tile
  Sum sums[TM][TN] = {};

  INLINE Patch() {
    const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    // Each four lanes form a square, so that neighbours share their reads of both A and B.
    row = warp / (BN / WN) * WM + (lane / (2 * LANES_N) * 2 + lane % 2) * 4;
    column = warp % (BN / WN) * WN + lane / 2 % LANES_N * 4;
  }

  INLINE int row_of(int i) const { return row + i / 4 * LANES_M * 4 + i % 4; }
  INLINE int column_of(int j) const { return column + j / 4 * LANES_N * 4 + j % 4; }

  // Adds the tile's products for `depths` steps of k, from first_depth on.
  INLINE void multiply(const Sum* a, const Sum* b, int m, int n, int k, int top, int left, int first_depth,
                       int depths) {
    using LoaderA = Loader<BM, A_ALONG_K, A_WIDTH>;
    using LoaderB = Loader<BN, B_ALONG_K, B_WIDTH>;
    const Sum* smem_a = reinterpret_cast<Sum*>(dynamic_shared_memory());
    const Sum* smem_b = smem_a + STAGES * LoaderA::SLAB;
    const LoaderA loader_a(a, top, ceil_div(m, A_WIDTH) * A_WIDTH, k, first_depth, smem_a);
    const LoaderB loader_b(b, left, ceil_div(n, B_WIDTH) * B_WIDTH, k, first_depth, smem_b);

    // The last slab goes first, since it alone may be short: the loop then needs no test for edges.
    const int last = ceil_div(depths, BK) - 1;
    loader_a.load<false>(last, 0, depths - last * BK);
    loader_b.load<false>(last, 0, depths - last * BK);
    commit_copies();
    for (int stage = 1; stage < STAGES - 1; ++stage) {
      if (stage <= last) {
        loader_a.load<true>(stage - 1, stage);
        loader_b.load<true>(stage - 1, stage);
      }
      commit_copies();
    }

    Vector<Sum, 4> from_a[2][TM / 4], from_b[2][TN / 4];
    const auto read = [&](int stage, int depth) {
      UNROLL for (int i = 0; i < TM; i += 4)
        from_a[depth % 2][i / 4] = vector_at<4>(smem_a + stage * LoaderA::SLAB + depth * LoaderA::PITCH + row_of(i));
      UNROLL for (int j = 0; j < TN; j += 4)
        from_b[depth % 2][j / 4] =
            vector_at<4>(smem_b + stage * LoaderB::SLAB + depth * LoaderB::PITCH + column_of(j));
    };
    wait_for_copies<STAGES - 2>();
    __syncthreads();
    read(0, 0);

    int stage = 0, free_stage = STAGES - 1;
    for (int step = 0; step <= last; ++step) {
      UNROLL for (int depth = 0; depth < BK; ++depth) {
        if (depth == BK - 1) {
          wait_for_copies<STAGES - 2>();
          __syncthreads();
          free_stage = stage;
          stage = stage == STAGES - 1 ? 0 : stage + 1;
        }
        read(stage, (depth + 1) % BK);
        // A and B in turn: asked for at once, they would hold up the reads of shared memory.
        const int slab = step + STAGES - 2;
        if (depth == 0 && slab < last) loader_a.load<true>(slab, free_stage);
        if (depth == BK / 2 && slab < last) loader_b.load<true>(slab, free_stage);
        if (depth == BK / 2) commit_copies();
        // Back and forth, so that each multiplication shares a register with the one before.
        UNROLL for (int i = 0; i < TM; ++i)
          UNROLL for (int across = 0; across < TN; ++across) {
            const int j = i % 2 ? TN - 1 - across : across;
            sums[i][j] += from_a[depth % 2][i / 4].at[i % 4] * from_b[depth % 2][j / 4].at[j % 4];
          }
      }
    }
  }
};
