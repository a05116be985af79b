// As tiled.cl, but with accesses of sixteen bytes. Both tiles of a pair wait in registers, and take
// turns with one square of local memory.
#include "../vector_tile.h"
#include "pairs.h"

KERNEL transpose(const uint n, __global Bits *a, const uint batch) {
    __local Bits smem[TILE * PITCH];

    const uint tiles = ceil_div(n, TILE), group = ENTER_SQUARE(groups_for_pairs(tiles));
    uint2 tile;
    if (!find_pair(group, tiles, &tile)) return;
    const uint2 size = (uint2)(n, n), corner = tile * TILE;

    Piece pieces[TURNS], mirror[TURNS];
    read_tile(a, size, corner, pieces);
    read_tile(a, size, corner.yx, mirror);
    stage_transposed(smem, pieces);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);  // all reads come before any write
    write_tile(a, size, corner.yx, smem);
    stage_transposed(smem, mirror);
    barrier(CLK_LOCAL_MEM_FENCE);
    write_tile(a, size, corner, smem);  // on the diagonal, the same again
}
