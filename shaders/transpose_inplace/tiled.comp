// Each group reads a tile and its mirror image into shared memory and writes each, turned over, in the
// other's place. All reads and writes run along rows.
#version 450
#include "pairs.glsl"

layout(push_constant) uniform Sizes { uint n, batch; };
layout(binding = 0) buffer A { Bits a[]; };

shared Bits smem_tile[TILE][TILE + 1];  // the padding spreads a column over all banks
shared Bits smem_mirror[TILE][TILE + 1];

void main() {
    uvec2 tile;
    if (!find_pair(batch, ceil_div(n, TILE), tile)) return;
    const uint x = gl_LocalInvocationID.x, top = tile.x * TILE, left = tile.y * TILE;

    [[unroll]] for (uint turn = 0; turn < TILE / BLOCK_Y; ++turn) {
        const uint y = turn * BLOCK_Y + gl_LocalInvocationID.y;
        if (top + y < n && left + x < n) smem_tile[y][x] = a[index_of(top + y, left + x, n, n)];
        if (left + y < n && top + x < n) smem_mirror[y][x] = a[index_of(left + y, top + x, n, n)];
    }
    barrier();
    [[unroll]] for (uint turn = 0; turn < TILE / BLOCK_Y; ++turn) {
        const uint y = turn * BLOCK_Y + gl_LocalInvocationID.y;
        if (top + y < n && left + x < n) a[index_of(top + y, left + x, n, n)] = smem_mirror[x][y];
        if (top != left && left + y < n && top + x < n) a[index_of(left + y, top + x, n, n)] = smem_tile[x][y];
    }
}
