// CUDA's words for ../between_launches.h.
typedef unsigned uint;
typedef unsigned long long INDEX;
#if WORD_BYTES == 8
typedef unsigned long long WORD, WIDE;
#elif WORD_BYTES == 4
typedef unsigned WORD, WIDE;
#elif WORD_BYTES == 2
typedef unsigned short WORD;
typedef unsigned WIDE;
#else
typedef unsigned char WORD;
typedef unsigned WIDE;
#endif

// A kernel can ask that the L2 cache keep a line, which then outlasts the flush.
__device__ inline void forget_cache_hint(const void* address) {
#if __CUDA_ARCH__ >= 800
    if (reinterpret_cast<INDEX>(address) % 128 == 0)
        asm volatile("applypriority.global.L2::evict_normal [%0], 128;" ::"l"(address));
#endif
}

#define FORGET_CACHE_HINT(buffer, at) forget_cache_hint(buffer + at)
#define CAST(type, x) ((type)(x))
#define FUNCTION __device__ inline
#define UNROLL _Pragma("unroll")
#define ITEM (blockIdx.x * blockDim.x + threadIdx.x)
#define ENTRY                                                                                                    \
    __global__ void between_launches(uint lines, uint places, uint matrices, uint line_axis, uint place_axis,   \
                                     uint from_at, uint to_at, uint* seeds, const WORD* source, WORD* target,       \
                                     WORD* highest)
#include "../between_launches.h"
