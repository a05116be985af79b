// Packing for the direct frame. Which invocation holds which element is the driver's secret, so the
// planes are loaded as matrices once, here, and each invocation writes out the fragment that it was given.
#pragma once
#include "fragments.glsl"

const uint LINE_CHUNKS = PATCH_DEPTH / CHUNK_PIECES, PLANE_WORDS = PATCH_DEPTH / 2, PITCH = PATCH_DEPTH + 4;

// Replaces each line of the patch by its planes.
void split_patch(uvec2 corner) {
    Chunk chunks[PATCH_TURNS / CHUNK_PIECES][PLANES];
    EACH(turn, chunks.length()) {
        const uint at = turn * BLOCK_X + gl_LocalInvocationIndex;
        const uvec2 within = uvec2(at / LINE_CHUNKS, at % LINE_CHUNKS * CHUNK_PIECES);
        T_SUM elements[CHUNK_PIECES];
        EACH(i, CHUNK_PIECES) elements[i] = PATCH(within.x, within.y + i);
        split(corner.x + within.x, corner.y + within.y, elements, chunks[turn]);
    }
    barrier();
    EACH(turn, chunks.length()) EACH(plane, PLANES) EACH(word, CHUNK_WORDS) {
        const uint at = turn * BLOCK_X + gl_LocalInvocationIndex;
        const uint first = at / LINE_CHUNKS * PITCH + plane * PLANE_WORDS + at % LINE_CHUNKS * CHUNK_WORDS;
        smem_patch[first + word] = chunks[turn][plane][word];
    }
    barrier();
}

Chunk fragment_at(uint start) {
#if IS_A
    MatrixA matrix;
    coopMatLoad(matrix, smem_patch, start, PITCH, gl_CooperativeMatrixLayoutRowMajor);
    return fragment_of_a(matrix);
#else
    MatrixB matrix;
    coopMatLoad(matrix, smem_patch, start, PITCH, gl_CooperativeMatrixLayoutColumnMajor);
    return fragment_of_b(matrix);
#endif
}

void main() {
    uvec2 corner;
    if (!stage_patch(corner)) return;
    split_patch(corner);
    const uint deep = PATCH_DEPTH / MATRIX_K, subgroups = BLOCK_X / SUBGROUP_SIZE;
    EACH(turn, PATCH_LINES / MATRIX_M * deep / subgroups) {
        const uint at = turn * subgroups + gl_SubgroupID;
        const uvec2 within = uvec2(at / deep * MATRIX_M, at % deep * MATRIX_K), place = corner + within;
        if (place.x >= padded_lines || place.y >= padded_k) continue;
        const uint step = place.x / PANEL * (padded_k / MATRIX_K) + place.y / MATRIX_K;
        const uint first = (step * (PANEL / MATRIX_M) + place.x % PANEL / MATRIX_M) * PLANES;
        EACH(plane, PLANES)
            packed_tiles[(first + plane) * SUBGROUP_SIZE + gl_SubgroupInvocationID] =
                fragment_at(within.x * PITCH + plane * PLANE_WORDS + within.y / 2);
    }
}
