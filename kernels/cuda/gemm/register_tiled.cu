// Each thread keeps a TM×TN patch of C in registers, so a value read from shared memory feeds TN or TM
// multiplications instead of one. The next slab of k is fetched while this one is multiplied.
//
//   block: BM×BN of C, in slabs of BK along k
//   thread: (TM/4)×(TN/4) squares of 4×4, spread out so that a warp's reads are contiguous
#include "gemm.cuh"

constexpr int THREADS = BM / TM * (BN / TN);
static_assert(THREADS == BLOCK_X && TM % 4 == 0 && TN % 4 == 0 && BK % 4 == 0);

// A thread's share of a slab of A or B, on its way from global to shared memory, four elements at a time.
template <int LINES, bool ALONG_K>
struct Slab {
  static constexpr int ACROSS = (ALONG_K ? BK : LINES) / 4, SHARE = LINES * BK / 4 / THREADS;
  static_assert(SHARE * THREADS * 4 == LINES * BK && THREADS % ACROSS == 0);
  using Shared = Sum[BK][LINES + 4];

  const Sum* gmem;  // this thread's first element of the next slab
  int pitch, lines_left, minor, major;
  Vector<Sum, 4> held[SHARE];

  INLINE Slab(const Sum* matrix, int first_line, int lines, int k)
      : pitch(ALONG_K ? k : lines), lines_left(lines - first_line),
        minor(threadIdx.x % ACROSS * 4), major(threadIdx.x / ACROSS) {
    gmem = matrix + (ALONG_K ? (first_line + 0LL + major) * pitch + minor : 1LL * major * pitch + first_line + minor);
  }

  INLINE void fetch(int depth_left) {
    constexpr int STEP = THREADS / ACROSS;
    if (pitch % 4 == 0 && lines_left >= LINES && depth_left >= BK) {
      UNROLL for (int i = 0; i < SHARE; ++i) held[i] = vector_at<4>(gmem + i * STEP * pitch);
    } else {
      const int majors = ALONG_K ? lines_left : depth_left, minors = ALONG_K ? depth_left : lines_left;
      UNROLL for (int i = 0; i < SHARE; ++i)
        UNROLL for (int j = 0; j < 4; ++j)
          held[i].at[j] = major + i * STEP < majors && minor + j < minors ? gmem[i * STEP * pitch + j] : 0;
    }
    gmem += ALONG_K ? BK : 1LL * BK * pitch;
  }

  INLINE void stash(Shared& smem) const {
    UNROLL for (int i = 0; i < SHARE; ++i) {
      const int at = major + i * (THREADS / ACROSS);
      if constexpr (ALONG_K) {
        UNROLL for (int j = 0; j < 4; ++j) smem[minor + j][at] = held[i].at[j];
      } else {
        vector_at<4>(&smem[at][minor]) = held[i];
      }
    }
  }
};

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS_PER_SM)
    gemm(int m, int n, int k, Sum alpha, const Sum* __restrict__ a, const Sum* __restrict__ b, Sum beta, Sum* c) {
  using SlabA = Slab<BM, A_ALONG_K>;
  using SlabB = Slab<BN, B_ALONG_K>;
  __shared__ __align__(16) SlabA::Shared smem_a[2];
  __shared__ __align__(16) SlabB::Shared smem_b[2];

  const Tile tile = tile_in_bands<16>(blockIdx.x, ceil_div(m, BM), ceil_div(n, BN));
  // A warp covers 4×8 threads.
  constexpr int WARPS_ACROSS = BN / TN / 8, ROW_STRIDE = BM / TM * 4, COLUMN_STRIDE = BN / TN * 4;
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  const int row = (warp / WARPS_ACROSS * 4 + lane / 16 * 2 + lane % 2) * 4;
  const int column = (warp % WARPS_ACROSS * 8 + lane / 2 % 8) * 4;

  SlabA slab_a(a, tile.row * BM, m, k);
  SlabB slab_b(b, tile.column * BN, n, k);
  slab_a.fetch(k);
  slab_b.fetch(k);

  Sum sums[TM][TN] = {};
  for (int remaining = k, side = 0; remaining > 0; remaining -= BK, side ^= 1) {
    slab_a.stash(smem_a[side]);
    slab_b.stash(smem_b[side]);
    __syncthreads();  // the only one: a slow warp may still read the other side
    if (remaining > BK) {
      slab_a.fetch(remaining - BK);
      slab_b.fetch(remaining - BK);
    }
    UNROLL for (int depth = 0; depth < BK; ++depth) {
      Vector<Sum, 4> from_a[TM / 4], from_b[TN / 4];
      UNROLL for (int i = 0; i < TM / 4; ++i) from_a[i] = vector_at<4>(&smem_a[side][depth][row + i * ROW_STRIDE]);
      UNROLL for (int j = 0; j < TN / 4; ++j)
        from_b[j] = vector_at<4>(&smem_b[side][depth][column + j * COLUMN_STRIDE]);
      // Back and forth, so that each multiplication shares a register with the one before.
      UNROLL for (int j = 0; j < TN; ++j)
        UNROLL for (int down = 0; down < TM; ++down) {
          const int i = j % 2 ? TM - 1 - down : down;
          sums[i][j] += from_a[i / 4].at[i % 4] * from_b[j / 4].at[j % 4];
        }
    }
  }

  UNROLL for (int i = 0; i < TM; ++i)
    UNROLL for (int j = 0; j < TN; j += 4)
      store_four(c, tile.row * BM + row + i / 4 * ROW_STRIDE + i % 4,
                 tile.column * BN + column + j / 4 * COLUMN_STRIDE, m, n, &sums[i][j], alpha, beta);
}
