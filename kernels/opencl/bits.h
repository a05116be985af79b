// Transposes and copies move elements as integers, so that NaN payloads and subnormals survive.
#pragma once
#include "grid.h"

#if defined(DTYPE_FLOAT64) || defined(DTYPE_UINT64) || defined(DTYPE_INT64)
typedef ulong Bits;
typedef ulong2 Vector;
#elif defined(DTYPE_UINT8) || defined(DTYPE_INT8)
typedef uchar Bits;
typedef uint4 Vector;
#else
typedef uint Bits;
typedef uint4 Vector;
#endif
#define PER_VECTOR (uint)(sizeof(Vector) / sizeof(Bits))
