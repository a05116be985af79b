// Transposes and copies move elements as integers, so that NaN payloads and subnormals survive.
#pragma once
#include "batch.glsl"

// A uvec4 is the widest access. VECTOR_OF packs one from an expression of the position, AT(0), AT(1)…
#if defined(DTYPE_FLOAT64) || defined(DTYPE_UINT64) || defined(DTYPE_INT64)
#define Bits uvec2
#define PER_VECTOR 2
#define ELEMENT(vector, index) uvec2((vector)[2 * (index)], (vector)[2 * (index) + 1])
#define VECTOR_OF(AT) uvec4(AT(0), AT(1))
#elif defined(DTYPE_UINT8) || defined(DTYPE_INT8)
#define Bits uint8_t
#define PER_VECTOR 16
#elif defined(DTYPE_FLOAT32) || defined(DTYPE_UINT32) || defined(DTYPE_INT32)
#define Bits uint
#define PER_VECTOR 4
#define ELEMENT(vector, index) (vector)[index]
#define VECTOR_OF(AT) uvec4(AT(0), AT(1), AT(2), AT(3))
#else
#error Add this dtype to the branch for its size
#endif
