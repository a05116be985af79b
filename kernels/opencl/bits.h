// Transposes and copies move elements as integers, so that NaN payloads and subnormals survive.
#pragma once
#include "grid.h"

#if defined(DTYPE_FLOAT64) || defined(DTYPE_UINT64) || defined(DTYPE_INT64)
typedef ulong Bits;
typedef ulong2 Vector;
#elif defined(DTYPE_UINT8) || defined(DTYPE_INT8)
typedef uchar Bits;
typedef uint4 Vector;
#elif defined(DTYPE_FLOAT32) || defined(DTYPE_UINT32) || defined(DTYPE_INT32)
typedef uint Bits;
typedef uint4 Vector;
#else
#error Add this dtype to the branch for its size
#endif
#define PER_VECTOR (uint)(sizeof(Vector) / sizeof(Bits))
