// Splits integers into planes of bytes, the lowest first.
#version 450
#include "pack_planes.glsl"

void split(uint line, uint depth, T_SUM elements[CHUNK_PIECES], out Chunk chunks[PLANES]) {
    [[unroll]] for (uint plane = 0; plane < PLANES; ++plane) {
        chunks[plane] = Chunk(0);
        [[unroll]] for (uint i = 0; i < CHUNK_PIECES; ++i)
            chunks[plane][i / 4] |= (uint(elements[i] >> 8 * plane) & 0xFF) << i % 4 * 8;
    }
}
