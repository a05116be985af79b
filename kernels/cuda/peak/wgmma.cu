// The peak of Hopper's tensor cores: two warpgroups each add one 64×256 product to their sums, alpha times,
// from shared memory.
#define BN 256
#define A_ACROSS_K 0
#define B_ACROSS_K 0
#include "../hopper.cuh"
#include "lines.cuh"

constexpr int BM = 128;

INLINE void multiply(T_C (&sums)[BN / 2], unsigned long long a, unsigned long long b, int keep) {
#if defined(DTYPE_FLOAT32)
  asm volatile("{ .reg .pred keep; setp.ne.b32 keep, %2, 0;\n"
               "wgmma.mma_async.sync.aligned.m64n256k8.f32.tf32.tf32 {" NAMES_256 "}, %0, %1, keep, 1, 1; }"
               : "+l"(a), "+l"(b), "+r"(keep), SUMS_256);
#else
  wgmma(sums, a, b, keep);
#endif
}

// With the 128-byte swizzle: a line's eight pieces of 16 bytes change places by its number.
template <int LINES>
INLINE void stage(unsigned long long* smem, const T* matrix, int first_line) {
  UNROLL for (int turn = 0; turn < LINES * 16 / BLOCK_X; ++turn) {
    const int line = (turn * BLOCK_X + threadIdx.x) / 16, index = threadIdx.x % 16;
    smem[line * 16 + (index ^ line % 8 * 2)] = eight_bytes(matrix, first_line + line, index);
  }
}

extern "C" __global__ void __launch_bounds__(BLOCK_X, 1) peak(int n, T_C alpha, const T* a, const T* b, T_C* c) {
  auto* smem = reinterpret_cast<unsigned long long*>(dynamic_shared_memory());
  const int top = blockIdx.x / (n / BN) * BM, left = blockIdx.x % (n / BN) * BN, repeats = alpha;
  const int warp = __shfl_sync(~0u, threadIdx.x / 32, 0);
  stage<BM>(smem, a, top);
  stage<BN>(smem + BM * 16, b, left);
  show_writes_to_bulk_copies();
  __syncthreads();

  const auto from_a = describe_operand(shared_address(smem + warp / 4 * 64 * 16));
  const auto from_b = describe_operand(shared_address(smem + BM * 16));
  T_C sums[BN / 2];
  for (int repeat = 0; repeat < repeats; ++repeat) {
    wgmma_fence();
    UNROLL for (int i = 0; i < 4; ++i) multiply(sums, from_a + 2 * i, from_b + 2 * i, repeat > 0 || i > 0);
    wgmma_commit();
    wgmma_wait<1>();
  }
  wgmma_wait<0>();
  pin(sums);
  UNROLL for (int j = 0; j < BN / 8; ++j) store_sums(sums + 4 * j, c + (top + warp * 16) * n + left + 8 * j, n);
}
