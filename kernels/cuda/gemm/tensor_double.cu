// float64 on the tensor cores. They round as fused multiply-adds do, so any input is safe. Asynchronous copies fill
// a ring of slabs, in the operands' own layouts. Each warp holds WM×WN sums, and fetches the next step's
// fragments while it multiplies, even across the barrier between two slabs.
#include "../ptx.cuh"
#include "exact/guard.cuh"
#include "exact/store_two.cuh"

constexpr int STEPS = BK / STEP_DEPTH, FOURS = STEP_DEPTH / 4;
static_assert(BLOCK_X == BM / WM * (BN / WN) * 32 && STEPS % 2 == 0 && STAGES >= 3);

// One operand's way through shared memory. A copy moves WIDTH elements.
template <int LINES, bool ALONG_K, int WIDTH>
struct Operand {
  // A half warp reads four depths of four lines, and this pitch puts them into different banks.
  static constexpr int ROWS = ALONG_K ? LINES : BK, COLUMNS = ALONG_K ? BK : LINES, PITCH = COLUMNS + 4;
  static constexpr int SIZE = ROWS * PITCH, ACROSS = COLUMNS / WIDTH, DOWN = BLOCK_X / ACROSS;
  static_assert(BLOCK_X % ACROSS == 0 && ROWS % DOWN == 0);

  const int row = threadIdx.x / ACROSS, column = threadIdx.x % ACROSS * WIDTH;
  const int pitch, lines_left;
  const double* gmem;

  INLINE Operand(const double* matrix, int lines, int k, int first_line, int first_depth)
      : pitch(ALONG_K ? k : lines), lines_left(lines - first_line - (ALONG_K ? row : column)),
        gmem(matrix + 1LL * ((ALONG_K ? first_line : first_depth) + row) * pitch +
             (ALONG_K ? first_depth : first_line) + column) {}

  // Starts copying the next slab, with zeros past the operand's edges.
  INLINE void request(const double* slab, int depths_left) {
    depths_left -= ALONG_K ? column : row;
    const int rows_left = (ALONG_K ? depths_left : lines_left) <= 0 ? 0 : ALONG_K ? lines_left : depths_left;
    const unsigned smem = shared_address(slab + row * PITCH + column);
    UNROLL for (int i = 0; i < ROWS; i += DOWN, gmem += 1LL * DOWN * pitch)
      copy_async<8 * WIDTH>(smem + 8 * i * PITCH, gmem, i < rows_left);
    if (ALONG_K) gmem += BK - 1LL * ROWS * pitch;
  }

  static INLINE int place(int line, int depth) { return ALONG_K ? line * PITCH + depth : depth * PITCH + line; }
};

// Lane l holds depth l % 4 of each four, of line l / 4 of each eight.
struct Fragments {
  double a[WM / 8][FOURS], b[WN / 8][FOURS];
};

// Adds a 16×8 product, STEP_DEPTH deep. Only Hopper's own shapes reach its full rate.
INLINE void multiply(double* upper, double* lower, const double* a_upper, const double* a_lower, const double* b) {
#if __CUDA_ARCH__ >= 900 && STEP_DEPTH == 8 && WIDE_MMA
  asm volatile("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64"
               " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
               : "+d"(upper[0]), "+d"(upper[1]), "+d"(lower[0]), "+d"(lower[1])
               : "d"(a_upper[0]), "d"(a_lower[0]), "d"(a_upper[1]), "d"(a_lower[1]), "d"(b[0]), "d"(b[1]));
#elif __CUDA_ARCH__ >= 900 && WIDE_MMA
  asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
               : "+d"(upper[0]), "+d"(upper[1]), "+d"(lower[0]), "+d"(lower[1])
               : "d"(*a_upper), "d"(*a_lower), "d"(*b));
#else
  UNROLL for (int i = 0; i < 2 * FOURS; ++i) {
    double* sums = i % 2 ? lower : upper;
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+d"(sums[0]), "+d"(sums[1])
                 : "d"((i % 2 ? a_lower : a_upper)[i / 2]), "d"(b[i / 2]));
  }
#endif
}

// blockIdx.y picks a share of k. With IS_GUARDED, it runs only on the operands that residues.cu has turned down.
extern "C" __global__ void __launch_bounds__(BLOCK_X, BLOCKS_PER_SM)
    gemm(int m, int n, int k, double alpha, const double* a, const double* b, double beta, double* c,
         int depth_per_split, const Guard* guard) {
  let_next_pass_start();
  if constexpr (IS_GUARDED) {
    wait_for_earlier_passes();
    if (guard->admits_residues()) return;
  }
  using OperandA = Operand<BM, A_ALONG_K, A_WIDTH>;
  using OperandB = Operand<BN, B_ALONG_K, B_WIDTH>;
  constexpr int STAGE_SIZE = OperandA::SIZE + OperandB::SIZE;
  const double* const smem = reinterpret_cast<double*>(dynamic_shared_memory());
  const Tile tile = tile_in_bands<BAND>(blockIdx.x, ceil_div(m, BM), ceil_div(n, BN));
  const int first_depth = blockIdx.y * depth_per_split, depth = min(depth_per_split, k - first_depth);
  OperandA from_a(a, m, k, tile.row * BM, first_depth);
  OperandB from_b(b, n, k, tile.column * BN, first_depth);
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  const int top = warp % (BM / WM) * WM + lane / 4, left = warp / (BM / WM) * WN;

  int read_stage = 0, write_stage = 0, depths_left = depth;
  const auto advance = [](int& stage) { stage = stage == STAGES - 1 ? 0 : stage + 1; };
  const auto request_a = [&] { from_a.request(smem + write_stage * STAGE_SIZE, depths_left); };
  const auto request_b = [&] {
    from_b.request(smem + write_stage * STAGE_SIZE + OperandA::SIZE, depths_left);
    commit_copies();
    advance(write_stage);
    depths_left -= BK;
  };
  const auto fetch = [&](Fragments& fragments, int step) {
    const double* slab_a = smem + read_stage * STAGE_SIZE + OperandA::place(top, lane % 4);
    const double* slab_b = smem + read_stage * STAGE_SIZE + OperandA::SIZE + OperandB::place(left + lane / 4, lane % 4);
    UNROLL for (int four = 0; four < FOURS; ++four) {
      const int at = step * STEP_DEPTH + 4 * four;
      UNROLL for (int i = 0; i < WM / 8; ++i) fragments.a[i][four] = slab_a[OperandA::place(8 * i, at)];
      UNROLL for (int j = 0; j < WN / 8; ++j) fragments.b[j][four] = slab_b[OperandB::place(8 * j, at)];
    }
  };

  for (int stage = 0; stage < STAGES - 1; ++stage) request_a(), request_b();
  wait_for_copies<STAGES - 2>();
  __syncthreads();
  double sums[WM / 8][WN / 8][2] = {};
  Fragments fragments[2];
  fetch(fragments[0], 0);
#pragma unroll 1
  for (int slab = ceil_div(depth, BK); slab > 0; --slab) {
    UNROLL for (int step = 0; step < STEPS; ++step) {
      if (step == STEPS - 1) {
        wait_for_copies<STAGES - 2>();
        __syncthreads();
        advance(read_stage);
      }
      fetch(fragments[(step + 1) % 2], (step + 1) % STEPS);
      if (step == 0) request_a();
      if (step == (STEPS > 2)) request_b();
      const Fragments& now = fragments[step % 2];
      UNROLL for (int i = 0; i < WM / 8; i += 2)
        UNROLL for (int j = 0; j < WN / 8; ++j) multiply(sums[i][j], sums[i + 1][j], now.a[i], now.a[i + 1], now.b[j]);
    }
  }

  if (gridDim.y > 1) c += blockIdx.y * split_pitch(m * n);
  UNROLL for (int i = 0; i < WM / 8; ++i)
    UNROLL for (int j = 0; j < WN / 8; ++j) {
      const int row = tile.row * BM + top + 8 * i, column = tile.column * BN + left + 8 * j + lane % 4 * 2;
      if (row < m && column < n) store_two(c + 1LL * row * n + column, n % 2 == 0, n - column, sums[i][j], alpha, beta);
    }
}
