// As register_tiled.comp, but the multipliers never wait. The operands come packed, so all loads are
// four elements wide and need no bounds; the next tile travels from global memory, and the next depth
// from shared memory, while this one is multiplied.
//
// A warp here is LANES_M×LANES_N neighbouring invocations on a compact part of the tile, so that few
// distinct addresses serve them all. The result does not depend on the device's subgroups.
#version 450
#include "product.glsl"

#ifdef DTYPE_FLOAT32
#define Quad vec4
#else
#define Quad uvec4
#endif

layout(binding = 0) restrict readonly buffer A { Quad a_panels[]; };
layout(binding = 1) restrict readonly buffer B { Quad b_panels[]; };

const uint A_QUADS = BK * BM / 4, B_QUADS = BK * BN / 4;
shared Quad smem_a[2 * A_QUADS], smem_b[2 * B_QUADS];

Quad next_a[A_QUADS / BLOCK_X], next_b[B_QUADS / BLOCK_X];  // on their way to shared memory
Quad from_a[2][TM / 4], from_b[2][TN / 4];                  // on their way to the multipliers

void fetch_tiles(uint a_tile, uint b_tile) {
    [[unroll]] for (uint i = 0; i < next_a.length(); ++i)
        next_a[i] = a_panels[a_tile * A_QUADS + i * BLOCK_X + gl_LocalInvocationIndex];
    [[unroll]] for (uint i = 0; i < next_b.length(); ++i)
        next_b[i] = b_panels[b_tile * B_QUADS + i * BLOCK_X + gl_LocalInvocationIndex];
}

void stage_tiles(uint stage) {
    [[unroll]] for (uint i = 0; i < next_a.length(); ++i)
        smem_a[stage * A_QUADS + i * BLOCK_X + gl_LocalInvocationIndex] = next_a[i];
    [[unroll]] for (uint i = 0; i < next_b.length(); ++i)
        smem_b[stage * B_QUADS + i * BLOCK_X + gl_LocalInvocationIndex] = next_b[i];
    barrier();
}

void read_depth(uint stage, uint depth, uvec2 first_quad) {
    [[unroll]] for (uint i = 0; i < TM / 4; ++i)
        from_a[depth % 2][i] = smem_a[stage * A_QUADS + first_quad.x + (depth * BM / 4 + i * LANES_M)];
    [[unroll]] for (uint j = 0; j < TN / 4; ++j)
        from_b[depth % 2][j] = smem_b[stage * B_QUADS + first_quad.y + (depth * BN / 4 + j * LANES_N)];
}

void main() {
    const uint tile_rows = ceil_div(m, BM), tile_columns = ceil_div(n, BN), steps = ceil_div(k, BK);
    if (group_number() >= tile_rows * tile_columns) return;
    const uvec2 tile = tile_in_bands(group_number(), tile_rows, tile_columns, BAND);

    const uint warps_across = BN / (LANES_N * TN);
    const uint warp = gl_LocalInvocationIndex / (LANES_M * LANES_N);
    const uint lane = gl_LocalInvocationIndex % (LANES_M * LANES_N);
    const uvec2 first_quad = uvec2(warp / warps_across * (LANES_M * TM / 4) + lane / LANES_N,
                                   warp % warps_across * (LANES_N * TN / 4) + lane % LANES_N);

    Quad sums[TM][TN / 4];
    [[unroll]] for (uint i = 0; i < TM; ++i) [[unroll]] for (uint j = 0; j < TN / 4; ++j)
        sums[i][j] = Quad(0);

    fetch_tiles(tile.x * steps, tile.y * steps);
    stage_tiles(0);
    read_depth(0, 0, first_quad);
    for (uint step = 0; step < steps; ++step) {
        const uint next = min(step + 1, steps - 1);  // the last tile twice costs less than a branch
        fetch_tiles(tile.x * steps + next, tile.y * steps + next);
        [[unroll]] for (uint depth = 0; depth < BK; ++depth) {
            if (depth == BK - 1) stage_tiles((step + 1) % 2);
            read_depth((step + (depth + 1) / BK) % 2, (depth + 1) % BK, first_quad);
            [[unroll]] for (uint i = 0; i < TM; ++i) [[unroll]] for (uint j = 0; j < TN / 4; ++j)
                sums[i][j] += from_a[depth % 2][i / 4][i % 4] * from_b[depth % 2][j];
        }
    }

    [[unroll]] for (uint i = 0; i < TM; ++i) [[unroll]] for (uint j = 0; j < TN; ++j) {
        const uint row = tile.x * BM + (first_quad.x + i / 4 * LANES_M) * 4 + i % 4;
        const uint column = tile.y * BN + (first_quad.y + j / 4 * LANES_N) * 4 + j % 4;
        if (row < m && column < n) store(row, column, sums[i][j / 4][j % 4]);
    }
}
