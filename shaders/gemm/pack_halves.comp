// float16 needs no splitting: it is one plane, moved as bits.
#version 450
#extension GL_EXT_shader_16bit_storage : require
#include "pack_planes.glsl"

void split(uint line, uint depth, uint elements[CHUNK_PIECES], out Chunk chunks[PLANES]) {
    [[unroll]] for (uint i = 0; i < CHUNK_WORDS; ++i)
        chunks[0][i] = elements[2 * i] | elements[2 * i + 1] << 16;
}
