// A transpose moves elements as unsigned integers, which keeps every NaN as it is.
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "../batch.h"

#if defined(DTYPE_FLOAT64) || defined(DTYPE_UINT64) || defined(DTYPE_INT64)
#define HAS_WIDE_BITS
typedef uint64_t Bits;
#elif defined(DTYPE_FLOAT16) || defined(DTYPE_BFLOAT16)
typedef uint16_t Bits;
#elif defined(DTYPE_UINT8) || defined(DTYPE_INT8)
typedef uint8_t Bits;
#elif defined(DTYPE_FLOAT32) || defined(DTYPE_UINT32) || defined(DTYPE_INT32)
typedef uint32_t Bits;
#else
#error Add this dtype to the branch for its size
#endif

static inline void swap(Bits* x, Bits* y) {
    const Bits kept = *x;
    *x = *y;
    *y = kept;
}
