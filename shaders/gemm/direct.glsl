// The direct frame, without shared memory or barriers. The operands are packed as fragments, so one
// 16-byte load fills an invocation's share of a matrix, and the subgroups share them through the cache.
//
// It reads them by address. NVIDIA's driver checks the bounds of every load from a binding, whether asked
// to or not, which would be a quarter of all instructions here.
#pragma once
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#include "fragments.glsl"
const uint OPERAND_CHUNKS = 0;
#include "matrix_tile.glsl"

// The including shader's. A slab is BK of the depth; a row is one of the subgroup's DOWN, at one depth.
void start_slab();
void multiply_row(uint i);
void end_slab();

const uint A_STEP = A_CHUNKS / DEEP, B_STEP = B_CHUNKS / DEEP;  // from one depth to the next

layout(buffer_reference, buffer_reference_align = 16) restrict readonly buffer Chunks { Chunk chunks[]; };
Chunks slab_a, slab_b;  // from this invocation's first fragment on

Chunks further(Chunks from, uint chunks) { return Chunks(uint64_t(from) + uint64_t(chunks) * 16); }

Chunk held_a[DOWN][PLANES], held_b[ACROSS][PLANES], next_b[ACROSS][PLANES];

MatrixA from_a(uint i, uint plane) { return matrix_a_of(held_a[i][plane]); }

MatrixB from_b(uint j, uint plane) { return matrix_b_of(held_b[j][plane]); }

void fetch_a(uint depth, uint i) {
    EACH(plane, PLANES) held_a[i][plane] = slab_a.chunks[depth * A_STEP + (i * PLANES + plane) * SUBGROUP_SIZE];
}

void fetch_b(uint depth) {
    EACH(j, ACROSS) EACH(plane, PLANES)
        next_b[j][plane] = slab_b.chunks[depth * B_STEP + (j * PLANES + plane) * SUBGROUP_SIZE];
}

// With AHEAD, each fragment is fetched one depth before its use. The last fetch reads the padding that
// follows the operand, and is not used.
void multiply_depth(uint depth) {
    fetch_b(depth + AHEAD);
    if (AHEAD == 0) held_b = next_b;
    EACH(i, DOWN) {
        if (AHEAD == 0) fetch_a(depth, i);
        multiply_row(i);
        if (AHEAD == 1) fetch_a(depth + 1, i);
    }
    held_b = next_b;
}

void compute_tile(uvec2 tile) {
    const uint slabs = ceil_div(k, BK);
    const uvec2 own = subgroup_corner() / MATRIX_M * PLANES * SUBGROUP_SIZE + gl_SubgroupInvocationID;
    const uvec2 first = tile * slabs * uvec2(A_CHUNKS, B_CHUNKS) + own;
    slab_a = further(Chunks(packUint2x32(matmark_addresses[0])), first.x);
    slab_b = further(Chunks(packUint2x32(matmark_addresses[1])), first.y);
    if (AHEAD == 1) {
        fetch_b(0);
        held_b = next_b;
        EACH(i, DOWN) fetch_a(0, i);
    }
    [[dont_unroll]] for (uint slab = 0; slab < slabs; ++slab) {
        start_slab();
        EACH(depth, DEEP) multiply_depth(depth);  // unrolled, so that loads can start earlier still
        end_slab();
        slab_a = further(slab_a, A_CHUNKS);
        slab_b = further(slab_b, B_CHUNKS);
    }
    store_tile(tile);
}
