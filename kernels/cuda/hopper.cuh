// Hopper's instructions (sm_90a), each wrapped once. Shared memory is named by its 32-bit address.
#pragma once
#include "ptx.cuh"

// ---- Clusters, and registers

INLINE void sync_warpgroup() { asm volatile("bar.sync %0, 128;" ::"r"(1 + threadIdx.x / 128) : "memory"); }

// The block's first COUNT threads.
template <int COUNT>
INLINE void sync_threads() {
  asm volatile("bar.sync 15, %0;" ::"n"(COUNT) : "memory");
}

INLINE void sync_cluster() { asm volatile("barrier.cluster.arrive;\nbarrier.cluster.wait;" ::: "memory"); }

// As sync_cluster, but it does not wait for this thread's writes to land.
INLINE void meet_cluster() { asm volatile("barrier.cluster.arrive.relaxed;\nbarrier.cluster.wait;" ::: "memory"); }

// As sync_cluster, for what this thread wrote to its own block's shared memory alone.
INLINE void show_shared_memory_to_cluster() {
#if __CUDACC_VER_MAJOR__ >= 13
  asm volatile("fence.release.sync_restrict::shared::cta.cluster;" ::: "memory");
  meet_cluster();
#else
  sync_cluster();
#endif
}

INLINE unsigned cluster_rank() { return __clusterRelativeBlockRank(); }

INLINE unsigned cluster_height() { return __clusterDim().y; }

// The compiler cannot move these out of a loop, where what follows from them would take up registers.
INLINE unsigned thread_index_now() {
  unsigned index;
  asm volatile("mov.u32 %0, %%tid.x;" : "=r"(index));
  return index;
}

INLINE unsigned cluster_y_now() {
  unsigned y;
  asm volatile("mov.u32 %0, %%clusterid.y;" : "=r"(y));
  return y;
}

// From the same place in the shared memory of the cluster's block of this rank.
INLINE Vector<float, 4> load_from_block(const Vector<float, 4>* own, int rank) {
  Vector<float, 4> four;
  asm volatile(
      "{ .reg .b32 remote; mapa.shared::cluster.u32 remote, %4, %5;\n"
      "ld.shared::cluster.v4.f32 {%0, %1, %2, %3}, [remote]; }"
      : "=f"(four.at[0]), "=f"(four.at[1]), "=f"(four.at[2]), "=f"(four.at[3])
      : "r"(shared_address(own)), "r"(rank)
      : "memory");
  return four;
}

// True in one lane of the warp.
INLINE bool is_elected() {
  int is_it;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xFFFFFFFF; selp.b32 %0, 1, 0, p; }" : "=r"(is_it));
  return is_it;
}

template <int COUNT>
INLINE void shrink_registers_to() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(COUNT));
}

template <int COUNT>
INLINE void grow_registers_to() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(COUNT));
}

// ---- Barriers in shared memory. A phase ends once all have arrived and all expected bytes have landed.

INLINE void init_barrier(unsigned barrier, int arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals) : "memory");
}

INLINE void publish_barriers() { asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory"); }

INLINE void arrive_expecting(unsigned barrier, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes) : "memory");
}

INLINE void arrive(unsigned barrier) {
  asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
}

// Once this thread's copy_async calls have landed.
INLINE void arrive_after_copies(unsigned barrier) {
  asm volatile("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(barrier) : "memory");
}

// At the same barrier in the cluster's block of this rank.
INLINE void arrive_in_block(unsigned barrier, int rank) {
  asm volatile(
      "{ .reg .b32 remote; mapa.shared::cluster.u32 remote, %0, %1;\n"
      "mbarrier.arrive.shared::cluster.b64 _, [remote]; }" ::"r"(barrier), "r"(rank) : "memory");
}

INLINE void wait_for_phase(unsigned barrier, int parity) {
  int has_ended;
  do {
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
                 : "=r"(has_ended) : "r"(barrier), "r"(parity) : "memory");
  } while (!has_ended);
}

// ---- Bulk copies of a box of a tensor

struct alignas(64) TensorMap {
  unsigned char opaque[128];
};

INLINE void prefetch(const TensorMap& map) { asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory"); }

// With more than one block, the box lands in each of the cluster's, and counts on each one's barrier.
// The L2 cache evicts a streamed box first, as for read_once.
template <int BLOCKS>
INLINE void load_box(unsigned smem, const TensorMap& map, int x, int y, int z, unsigned barrier,
                     bool is_streamed = false) {
#define LOAD_BOX(OPTION, ARGUMENT)                                                                            \
  asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes" OPTION          \
               " [%0], [%1, {%2, %3, %4}], [%5]" ARGUMENT ";" ::"r"(smem), "l"(&map), "r"(x), "r"(y), "r"(z), \
               "r"(barrier), "h"((unsigned short)((1 << BLOCKS) - 1)), "l"(policy)                           \
               : "memory")
  unsigned long long policy = 0;
  if constexpr (BLOCKS > 1) {
    LOAD_BOX(".multicast::cluster", ", %6");
  } else if (is_streamed) {
    asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
    LOAD_BOX(".L2::cache_hint", ", %7");
  } else {
    LOAD_BOX("", "");  // the policy evict_normal would be much slower than none
  }
}

// Each thread that wrote to shared memory calls this before a bulk copy or wgmma reads it.
INLINE void show_writes_to_bulk_copies() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

INLINE void store_box(const TensorMap& map, int x, int y, unsigned smem) {
  asm volatile(
      "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];\n"
      "cp.async.bulk.commit_group;" ::"l"(&map), "r"(x), "r"(y), "r"(smem) : "memory");
}

INLINE void store_box(const TensorMap& map, int x, int y, int z, unsigned smem) {
  asm volatile(
      "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];\n"
      "cp.async.bulk.commit_group;" ::"l"(&map), "r"(x), "r"(y), "r"(z), "r"(smem) : "memory");
}

// Until all but this thread's last PENDING boxes have left shared memory.
template <int PENDING>
INLINE void wait_for_box_stores() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(PENDING) : "memory");
}

// ---- Asynchronous products by a warpgroup (four warps)

INLINE void wgmma_fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

INLINE void wgmma_commit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

template <int PENDING>
INLINE void wgmma_wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(PENDING) : "memory");
}

// Keeps the compiler from moving a use of these registers across a fence or a wait.
template <class Sum, int COUNT>
INLINE void pin(Sum (&sums)[COUNT]) {
  UNROLL for (int i = 0; i < (COUNT < BN / 2 ? COUNT : BN / 2); ++i) asm volatile("" : SUM_REGISTER(sums[i])::"memory");
}

// An operand in rows of 128 swizzled bytes, with 1,024 bytes from one group of eight rows to the next.
// Where rows run across k, the next 64 lines lie 8,192 bytes on.
INLINE unsigned long long describe_operand(unsigned smem) {
  constexpr unsigned long long SWIZZLE_128 = 1ULL << 62, GROUP = 1024ULL / 16 << 32, NEXT_LINES = 8192 / 16 << 16;
  return SWIZZLE_128 | GROUP | NEXT_LINES | (smem & 0x3FFFF) / 16;
}

// An operand along k in rows of 64 swizzled bytes.
INLINE unsigned long long describe_narrow_operand(unsigned smem) {
  constexpr unsigned long long SWIZZLE_64 = 2ULL << 62, GROUP = 512ULL / 16 << 32;
  return SWIZZLE_64 | GROUP | (smem & 0x3FFFF) / 16;
}

// The instruction names each of its BN/2 registers, so these lists grow by 16 columns a line.
#define EIGHT_SUMS(i)                                                                                       \
  SUM_REGISTER(sums[i]), SUM_REGISTER(sums[i + 1]), SUM_REGISTER(sums[i + 2]), SUM_REGISTER(sums[i + 3]), \
      SUM_REGISTER(sums[i + 4]), SUM_REGISTER(sums[i + 5]), SUM_REGISTER(sums[i + 6]), SUM_REGISTER(sums[i + 7])
#define SUMS_16 EIGHT_SUMS(0)
#define SUMS_32 SUMS_16, EIGHT_SUMS(8)
#define SUMS_48 SUMS_32, EIGHT_SUMS(16)
#define SUMS_64 SUMS_48, EIGHT_SUMS(24)
#define SUMS_80 SUMS_64, EIGHT_SUMS(32)
#define SUMS_96 SUMS_80, EIGHT_SUMS(40)
#define SUMS_112 SUMS_96, EIGHT_SUMS(48)
#define SUMS_128 SUMS_112, EIGHT_SUMS(56)
#define SUMS_144 SUMS_128, EIGHT_SUMS(64)
#define SUMS_160 SUMS_144, EIGHT_SUMS(72)
#define SUMS_176 SUMS_160, EIGHT_SUMS(80)
#define SUMS_192 SUMS_176, EIGHT_SUMS(88)
#define SUMS_208 SUMS_192, EIGHT_SUMS(96)
#define SUMS_224 SUMS_208, EIGHT_SUMS(104)
#define SUMS_240 SUMS_224, EIGHT_SUMS(112)
#define SUMS_256 SUMS_240, EIGHT_SUMS(120)
#define NAMES_16 "%3, %4, %5, %6, %7, %8, %9, %10"
#define NAMES_32 NAMES_16 ", %11, %12, %13, %14, %15, %16, %17, %18"
#define NAMES_48 NAMES_32 ", %19, %20, %21, %22, %23, %24, %25, %26"
#define NAMES_64 NAMES_48 ", %27, %28, %29, %30, %31, %32, %33, %34"
#define NAMES_80 NAMES_64 ", %35, %36, %37, %38, %39, %40, %41, %42"
#define NAMES_96 NAMES_80 ", %43, %44, %45, %46, %47, %48, %49, %50"
#define NAMES_112 NAMES_96 ", %51, %52, %53, %54, %55, %56, %57, %58"
#define NAMES_128 NAMES_112 ", %59, %60, %61, %62, %63, %64, %65, %66"
#define NAMES_144 NAMES_128 ", %67, %68, %69, %70, %71, %72, %73, %74"
#define NAMES_160 NAMES_144 ", %75, %76, %77, %78, %79, %80, %81, %82"
#define NAMES_176 NAMES_160 ", %83, %84, %85, %86, %87, %88, %89, %90"
#define NAMES_192 NAMES_176 ", %91, %92, %93, %94, %95, %96, %97, %98"
#define NAMES_208 NAMES_192 ", %99, %100, %101, %102, %103, %104, %105, %106"
#define NAMES_224 NAMES_208 ", %107, %108, %109, %110, %111, %112, %113, %114"
#define NAMES_240 NAMES_224 ", %115, %116, %117, %118, %119, %120, %121, %122"
#define NAMES_256 NAMES_240 ", %123, %124, %125, %126, %127, %128, %129, %130"
#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define QUOTE(a) #a
#define TEXT(a) QUOTE(a)

#if defined(DTYPE_UINT32) || defined(DTYPE_INT32)
#define WGMMA_OPTIONS ""
#else
#define WGMMA_OPTIONS ", 1, 1, " TEXT(A_ACROSS_K) ", " TEXT(B_ACROSS_K)
#endif

// a, b and keep pose as outputs, so that their numbers do not depend on the width.
#define WGMMA_OF_WIDTH(WIDTH)                                                                                    \
  asm volatile("{ .reg .pred keep; setp.ne.b32 keep, %2, 0;\n"                                                   \
               "wgmma.mma_async.sync.aligned.m64n" TEXT(WIDTH) WGMMA_TYPES " {" JOIN(NAMES_, WIDTH) "}, %0, %1, " \
               "keep" WGMMA_OPTIONS "; }"                                                                        \
               : "+l"(a), "+l"(b), "+r"(keep), JOIN(SUMS_, WIDTH))

// sums = a·b + (keep ? sums : 0), for 64×BN, or 64×64 with fewer sums, and 32 bytes of k. Integer sums wrap.
template <class Sum, int COUNT>
INLINE void wgmma(Sum (&sums)[COUNT], unsigned long long a, unsigned long long b, int keep) {
  static_assert(COUNT >= BN / 2 || COUNT == 32);
  if constexpr (COUNT >= BN / 2) WGMMA_OF_WIDTH(BN); else WGMMA_OF_WIDTH(64);
}

#define WGMMA_FROM_REGISTERS(KEEP)                                                                         \
  asm volatile("{ .reg .b32 a<4>; mov.b64 {a0, a1}, %0; mov.b64 {a2, a3}, %1;\n"                           \
               "wgmma.mma_async.sync.aligned.m64n" TEXT(BN) "k16.f32.bf16.bf16 {" JOIN(NAMES_, BN) "}, "   \
               "{a0, a1, a2, a3}, %2, " #KEEP ", 1, 1, 0; }"                                               \
               : "+l"(first), "+l"(second), "+l"(b), JOIN(SUMS_, BN))

// The same for bfloat16, with a in registers as for mma.sync, and b along k.
template <class Sum>
INLINE void wgmma_from_registers(Sum (&sums)[BN / 2], const unsigned (&a)[4], unsigned long long b, bool keep) {
  unsigned long long first, second;  // the names of the sums leave room for only three operands before them
  asm("mov.b64 %0, {%2, %3}; mov.b64 %1, {%4, %5};"
      : "=l"(first), "=l"(second)
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]));
  if (keep) WGMMA_FROM_REGISTERS(1); else WGMMA_FROM_REGISTERS(0);
}
