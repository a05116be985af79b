// A transpose moves elements as unsigned integers, which keeps every NaN as it is.
#pragma once
#include <stddef.h>
#include <stdint.h>

#if defined(DTYPE_FLOAT64)
typedef uint64_t Bits;
#elif defined(DTYPE_FLOAT16) || defined(DTYPE_BFLOAT16)
typedef uint16_t Bits;
#else
typedef uint32_t Bits;
#endif

static inline int smaller(int x, int y) { return x < y ? x : y; }

static inline void swap(Bits* x, Bits* y) {
    const Bits kept = *x;
    *x = *y;
    *y = kept;
}
