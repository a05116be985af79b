// A slab is BK of the depth of a block's rows of A, or of its columns of B. A Slab is one thread's share of
// it, on the way from global memory (fetch) to shared memory (stash), four elements at a time.
#pragma once
#include "gemm.cuh"

constexpr int THREADS = BM / TM * (BN / TN);
static_assert(THREADS == BLOCK_X && TM % 4 == 0 && TN % 4 == 0 && BK % 4 == 0);

template <int LINES, bool ALONG_K>
struct Slab {
  static constexpr int ACROSS = (ALONG_K ? BK : LINES) / 4, SHARE = LINES * BK / 4 / THREADS;
  static_assert(SHARE * THREADS * 4 == LINES * BK && THREADS % ACROSS == 0);
  using Shared = Sum[BK][LINES + 4];

  const Sum* gmem;  // this thread's first element of the next slab
  int pitch, lines_left, minor, major;  // minor counts along memory, and major across it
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
using SlabA = Slab<BM, A_ALONG_K>;
using SlabB = Slab<BN, B_ALONG_K>;
