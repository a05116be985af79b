// Each group reads a tile and its mirror image into shared memory and writes each, turned over, in the
// other's place. All reads and writes run along rows.
#version 450
#include "pairs.glsl"

layout(push_constant) uniform Sizes { uint n; };
layout(binding = 0) buffer A { Bits a[]; };

shared Bits smem_tile[TILE][TILE + 1];  // the padding spreads a column over all banks
shared Bits smem_mirror[TILE][TILE + 1];

void main() {
    uvec2 tile;
    if (!find_pair(ceil_div(n, TILE), tile)) return;
    const uint x = gl_LocalInvocationID.x, top = tile.x * TILE, left = tile.y * TILE;

    [[unroll]] for (uint turn = 0; turn < TILE / BLOCK_Y; ++turn) {
        const uint y = turn * BLOCK_Y + gl_LocalInvocationID.y;
        if (top + y < n && left + x < n) smem_tile[y][x] = a[(top + y) * n + left + x];
        if (left + y < n && top + x < n) smem_mirror[y][x] = a[(left + y) * n + top + x];
    }
    barrier();
    [[unroll]] for (uint turn = 0; turn < TILE / BLOCK_Y; ++turn) {
        const uint y = turn * BLOCK_Y + gl_LocalInvocationID.y;
        if (top + y < n && left + x < n) a[(top + y) * n + left + x] = smem_mirror[x][y];
        if (top != left && left + y < n && top + x < n) a[(left + y) * n + top + x] = smem_tile[x][y];
    }
}
