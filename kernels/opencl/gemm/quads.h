// Four elements of a tile, as the warp-tiled kernels keep them in local memory.
#pragma once
#include "gemm.h"

#ifdef DTYPE_FLOAT32
typedef float4 Quad;
#else
typedef uint4 Quad;
#endif

#define A_QUADS (BK * BM / 4)
#define B_QUADS (BK * BN / 4)

INLINE T_SUM element_of(Quad quad, uint i) {
    return i == 0 ? quad.x : i == 1 ? quad.y : i == 2 ? quad.z : quad.w;
}

// Each of these moves `count` quads, `stride` apart in memory.
#define READ(registers, memory, count, stride) \
    UNROLL for (uint quad = 0; quad < (count); ++quad) (registers)[quad] = (memory)[quad * (stride)]
#define WRITE(memory, registers, count, stride) \
    UNROLL for (uint quad = 0; quad < (count); ++quad) (memory)[quad * (stride)] = (registers)[quad]
