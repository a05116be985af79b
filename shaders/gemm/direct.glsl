// The direct frame, without shared memory or barriers. The operands are packed as fragments, so one
// 16-byte load fills an invocation's share of a matrix, and the subgroups share them through the cache.
#pragma once
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#define Piece float16_t
const uint OPERAND_CHUNKS = 0;
#include "matrix_tile.glsl"

// The including shader's. A slab is BK of the depth; a row is one of the subgroup's DOWN, at one depth.
void start_slab();
void multiply_row(uint i);
void end_slab();

Chunk held_a[DOWN][PLANES], held_b[ACROSS][PLANES];

MatrixA from_a(uint i, uint plane) {
    MatrixA matrix = MatrixA(0.0);
    EACH(at, CHUNK_PIECES) matrix[at] = unpackFloat2x16(held_a[i][plane][word_of_a(at / 2)])[at % 2];
    return matrix;
}

MatrixB from_b(uint j, uint plane) {
    MatrixB matrix = MatrixB(0.0);
    EACH(at, CHUNK_PIECES) matrix[at] = unpackFloat2x16(held_b[j][plane][at / 2])[at % 2];
    return matrix;
}

void fetch_fragments(uvec2 first, uint step) {
    const uvec2 at = first + step * (uvec2(A_CHUNKS, B_CHUNKS) / DEEP);
    EACH(j, ACROSS) EACH(plane, PLANES) held_b[j][plane] = b_tiles[at.y + (j * PLANES + plane) * SUBGROUP_SIZE];
    EACH(i, DOWN) EACH(plane, PLANES) held_a[i][plane] = a_tiles[at.x + (i * PLANES + plane) * SUBGROUP_SIZE];
}

void compute_tile(uvec2 tile) {
    const uint slabs = ceil_div(k, BK);
    const uvec2 own = subgroup_corner() / MATRIX_M * PLANES * SUBGROUP_SIZE + gl_SubgroupInvocationID;
    const uvec2 first = tile * slabs * uvec2(A_CHUNKS, B_CHUNKS) + own;
    [[dont_unroll]] for (uint slab = 0; slab < slabs; ++slab) {
        start_slab();
        EACH(depth, DEEP) {  // unrolled, so that the compiler can load ahead as far as its registers allow
            fetch_fragments(first, slab * DEEP + depth);
            EACH(i, DOWN) multiply_row(i);
        }
        end_slab();
    }
    store_tile(tile);
}
