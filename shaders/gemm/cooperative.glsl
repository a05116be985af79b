// The frame of a product on cooperative matrices. A group computes BM×BN elements of C and each of its
// subgroups WM×WN, as DOWN×ACROSS matrices of the device's shape. While one tile of the operands is
// multiplied, the next is on its way from global memory.
#pragma once
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#include "planes.glsl"
#include "product.glsl"

#define MatrixA coopmat<Piece, gl_ScopeSubgroup, MATRIX_M, MATRIX_K, gl_MatrixUseA>
#define MatrixB coopmat<Piece, gl_ScopeSubgroup, MATRIX_K, MATRIX_N, gl_MatrixUseB>
#define Sum coopmat<T_SUM, gl_ScopeSubgroup, MATRIX_M, MATRIX_N, gl_MatrixUseAccumulator>
#define EACH(index, count) [[unroll]] for (uint index = 0; index < count; ++index)

const uint DOWN = WM / MATRIX_M, ACROSS = WN / MATRIX_N, DEEP = BK / MATRIX_K;

// The including shader's.
void multiply_tiles(uint stage);
Sum total(uint i, uint j);
T_SUM finish(uint row, uint column, uint total_bits);

layout(binding = 0) restrict readonly buffer A { Chunk a_tiles[]; };
layout(binding = 1) restrict readonly buffer B { Chunk b_tiles[]; };

const uint PITCH = ROW_CHUNKS | 1;  // odd, so that the rows of a matrix fall in different banks
const uint STAGE_CHUNKS = (BM + BN) * PITCH;
const uint SUM_CHUNKS = MATRIX_M * MATRIX_N / CHUNK_WORDS;
// A's rows, then B's, for each stage. In the end the sums pass through it.
shared Chunk smem[max(STAGES * STAGE_CHUNKS, BLOCK_X / SUBGROUP_SIZE * SUM_CHUNKS)];

const uint A_CHUNKS = BM * ROW_CHUNKS, B_CHUNKS = BN * ROW_CHUNKS;
Chunk next_a[(A_CHUNKS + BLOCK_X - 1) / BLOCK_X], next_b[(B_CHUNKS + BLOCK_X - 1) / BLOCK_X];

// This invocation's chunk of a tile in the given turn. Some repeat the last if there are too few.
uint chunk_in_turn(uint turn, uint chunks) {
    const uint at = turn * BLOCK_X + gl_LocalInvocationIndex;
    return (turn + 1) * BLOCK_X <= chunks ? at : min(at, chunks - 1);
}

void fetch_tiles(uint a_tile, uint b_tile) {
    EACH(i, next_a.length()) next_a[i] = a_tiles[a_tile * A_CHUNKS + chunk_in_turn(i, A_CHUNKS)];
    EACH(i, next_b.length()) next_b[i] = b_tiles[b_tile * B_CHUNKS + chunk_in_turn(i, B_CHUNKS)];
}

void stage_chunk(uint first, uint turn, uint chunks, Chunk chunk) {
    const uint at = turn * BLOCK_X + gl_LocalInvocationIndex;
    if ((turn + 1) * BLOCK_X <= chunks || at < chunks)
        smem[first + at / ROW_CHUNKS * PITCH + at % ROW_CHUNKS] = chunk;
}

void stage_tiles(uint stage) {
    EACH(i, next_a.length()) stage_chunk(stage * STAGE_CHUNKS, i, A_CHUNKS, next_a[i]);
    EACH(i, next_b.length()) stage_chunk(stage * STAGE_CHUNKS + BM * PITCH, i, B_CHUNKS, next_b[i]);
}

// The first (row, column) of this subgroup's part, within the group's.
uvec2 subgroup_corner() { return uvec2(gl_SubgroupID / (BN / WN) * WM, gl_SubgroupID % (BN / WN) * WN); }

uint matrix_start(uint stage, uint line, uint plane, uint depth) {
    return stage * STAGE_CHUNKS + line * PITCH + (plane * PLANE_CHUNKS + depth * MATRIX_K / CHUNK_PIECES);
}

MatrixA load_a(uint stage, uint i, uint plane, uint depth) {
    MatrixA matrix;
    const uint start = matrix_start(stage, subgroup_corner().x + i * MATRIX_M, plane, depth);
    coopMatLoad(matrix, smem, start, PITCH, gl_CooperativeMatrixLayoutRowMajor);
    return matrix;
}

MatrixB load_b(uint stage, uint j, uint plane, uint depth) {
    MatrixB matrix;
    const uint start = matrix_start(stage, BM + subgroup_corner().y + j * MATRIX_N, plane, depth);
    coopMatLoad(matrix, smem, start, PITCH, gl_CooperativeMatrixLayoutColumnMajor);
    return matrix;
}

// Which invocation holds which element is the driver's secret, so the sums go by way of shared memory.
void store_sum(Sum sum, uvec2 corner) {
    const uint first = gl_SubgroupID * SUM_CHUNKS;
    coopMatStore(sum, smem, first, MATRIX_N / CHUNK_WORDS, gl_CooperativeMatrixLayoutRowMajor);
    subgroupBarrier();
    EACH(turn, ceil_div(MATRIX_M * MATRIX_N, SUBGROUP_SIZE)) {
        const uint at = turn * SUBGROUP_SIZE + gl_SubgroupInvocationID;
        const uint row = corner.x + at / MATRIX_N, column = corner.y + at % MATRIX_N;
        if (at < MATRIX_M * MATRIX_N && row < m && column < n)
            store(row, column, finish(row, column, smem[first + at / CHUNK_WORDS][at % CHUNK_WORDS]));
    }
    subgroupBarrier();
}

// Whether this group has a tile of C. If so, `tile` is its (row, column).
bool find_tile(out uvec2 tile) {
    if (group_number() >= ceil_div(m, BM) * ceil_div(n, BN)) return false;
    tile = tile_in_bands(ceil_div(m, BM), ceil_div(n, BN), BAND);
    return true;
}

void compute_tile(uvec2 tile) {
    const uint steps = ceil_div(k, BK);
    fetch_tiles(tile.x * steps, tile.y * steps);
    for (uint step = 0; step < steps; ++step) {
        stage_tiles(step % STAGES);
        barrier();
        const uint next = min(step + 1, steps - 1);  // the last tile twice costs less than a branch
        fetch_tiles(tile.x * steps + next, tile.y * steps + next);
        multiply_tiles(step % STAGES);
        if (STAGES == 1) barrier();
    }
    barrier();
    const uvec2 corner = tile * uvec2(BM, BN) + subgroup_corner();
    EACH(i, DOWN) EACH(j, ACROSS) store_sum(total(i, j), corner + uvec2(i * MATRIX_M, j * MATRIX_N));
}
