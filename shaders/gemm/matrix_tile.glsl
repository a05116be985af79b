// What both frames share. A group computes BM×BN elements of C and each of its subgroups WM×WN, as
// DOWN×ACROSS matrices of the device's shape.
#pragma once
#include "matrices.glsl"
#include "product.glsl"

const uint DOWN = WM / MATRIX_M, ACROSS = WN / MATRIX_N, DEEP = BK / MATRIX_K;
const uint A_CHUNKS = BM * ROW_CHUNKS, B_CHUNKS = BN * ROW_CHUNKS;

// The including shader's.
Sum total(uint i, uint j);
T_SUM finish(uint row, uint column, uint total_bits);

// The frame's operands. In the end the sums pass through it.
const uint SUM_ELEMENTS = MATRIX_M * MATRIX_N, SUM_CHUNKS = SUM_ELEMENTS / CHUNK_WORDS;
const bool HAS_WHOLE_TURNS = SUM_ELEMENTS % SUBGROUP_SIZE == 0;
shared Chunk smem[max(OPERAND_CHUNKS, BLOCK_X / SUBGROUP_SIZE * SUM_CHUNKS)];

// The first (row, column) of this subgroup's part, within the group's.
uvec2 subgroup_corner() { return uvec2(gl_SubgroupID / (BN / WN) * WM, gl_SubgroupID % (BN / WN) * WN); }

// Which invocation holds which element is the driver's secret, so the sums go by way of shared memory.
void store_sum(Sum sum, uvec2 corner) {
    const uint first = gl_SubgroupID * SUM_CHUNKS;
    coopMatStore(sum, smem, first, MATRIX_N / CHUNK_WORDS, gl_CooperativeMatrixLayoutRowMajor);
    subgroupBarrier();
    // Ahead of any branch, so that what `finish` loads is loaded once for all matrices.
    T_SUM values[(SUM_ELEMENTS + SUBGROUP_SIZE - 1) / SUBGROUP_SIZE];
    EACH(turn, values.length()) {
        const uint at = min(turn * SUBGROUP_SIZE + gl_SubgroupInvocationID % SUBGROUP_SIZE, SUM_ELEMENTS - 1);
        const uvec2 place = min(corner + uvec2(at / MATRIX_N, at % MATRIX_N), uvec2(m, n) - 1);
        values[turn] = finish(place.x, place.y, smem[first + at / CHUNK_WORDS][at % CHUNK_WORDS]);
    }
    if (HAS_WHOLE_TURNS && beta == ZERO && corner.x + MATRIX_M <= m && corner.y + MATRIX_N <= n) {
        EACH(turn, values.length()) {
            const uint at = turn * SUBGROUP_SIZE + gl_SubgroupInvocationID;
            c[(corner.x + at / MATRIX_N) * n + corner.y + at % MATRIX_N] = alpha * values[turn];
        }
    } else {
        EACH(turn, values.length()) {
            const uint at = turn * SUBGROUP_SIZE + gl_SubgroupInvocationID;
            const uint row = corner.x + at / MATRIX_N, column = corner.y + at % MATRIX_N;
            if (at < SUM_ELEMENTS && row < m && column < n)
                store(row, column, finish(row, column, smem[first + at / CHUNK_WORDS][at % CHUNK_WORDS]));
        }
    }
    subgroupBarrier();
}

// Whether this group has a tile of C. If so, `tile` is its (row, column).
bool find_tile(out uvec2 tile) {
    if (group_number() >= ceil_div(m, BM) * ceil_div(n, BN)) return false;
    tile = tile_in_bands(group_number(), ceil_div(m, BM), ceil_div(n, BN), BAND);
    return true;
}

void store_tile(uvec2 tile) {
    const uvec2 corner = tile * uvec2(BM, BN) + subgroup_corner();
    EACH(i, DOWN) EACH(j, ACROSS) store_sum(total(i, j), corner + uvec2(i * MATRIX_M, j * MATRIX_N));
}
