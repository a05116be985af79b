// OpenCL's words for ../between_launches.h.
typedef size_t INDEX;
#if WORD_BYTES == 8
typedef ulong WORD, WIDE;
#elif WORD_BYTES == 4
typedef uint WORD, WIDE;
#elif WORD_BYTES == 2
typedef ushort WORD;
typedef uint WIDE;
#else
typedef uchar WORD;
typedef uint WIDE;
#endif

#define FORGET_CACHE_HINT(buffer, at) {}
#define CAST(type, x) ((type)(x))
#define FUNCTION static inline
#define UNROLL _Pragma("unroll")
#define ITEM get_global_id(0)
#define ENTRY                                                                                                \
    __kernel void between_launches(uint lines, uint places, uint matrices, uint line_axis, uint place_axis, \
                                   uint from_at, uint to_at, __global uint* seeds,                          \
                                   __global const WORD* source, __global WORD* target, __global WORD* highest)
#include "../between_launches.h"
