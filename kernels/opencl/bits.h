// Transposes and copies move elements as integers, so that NaN payloads and subnormals survive.
#pragma once
#include "grid.h"

#ifdef DTYPE_FLOAT64
typedef ulong Bits;
typedef ulong2 Vector;
#define PER_VECTOR 2
#else
typedef uint Bits;
typedef uint4 Vector;
#define PER_VECTOR 4
#endif
