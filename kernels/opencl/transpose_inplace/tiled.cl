// Each group reads a tile and its mirror image into local memory and writes each, turned over, in the
// other's place. All reads and writes run along rows.
#include "pairs.h"

KERNEL transpose(const uint n, __global Bits *a, const uint batch) {
    __local Bits smem_tile[TILE][TILE + 1];  // the padding spreads a column over all banks
    __local Bits smem_mirror[TILE][TILE + 1];

    const uint tiles = ceil_div(n, TILE), group = ENTER_SQUARE(groups_for_pairs(tiles));
    uint2 tile;
    if (!find_pair(group, tiles, &tile)) return;
    const uint x = get_local_id(0), top = tile.x * TILE, left = tile.y * TILE;

    UNROLL for (uint turn = 0; turn < TILE / BLOCK_Y; ++turn) {
        const uint y = turn * BLOCK_Y + get_local_id(1);
        if (top + y < n && left + x < n) smem_tile[y][x] = a[(top + y) * n + left + x];
        if (left + y < n && top + x < n) smem_mirror[y][x] = a[(left + y) * n + top + x];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (uint turn = 0; turn < TILE / BLOCK_Y; ++turn) {
        const uint y = turn * BLOCK_Y + get_local_id(1);
        if (top + y < n && left + x < n) a[(top + y) * n + left + x] = smem_mirror[x][y];
        if (top != left && left + y < n && top + x < n) a[(left + y) * n + top + x] = smem_tile[x][y];
    }
}
