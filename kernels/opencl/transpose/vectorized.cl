// As tiled.cl, but with accesses of sixteen bytes, all issued before any is waited for, which keeps
// enough of them in flight to fill the memory bus.
#include "../batch.h"
#include "../vector_tile.h"

KERNEL transpose(const uint m, const uint n, __global const Bits *restrict a, __global Bits *restrict b,
                 const uint batch) {
    __local Bits smem[TILE * PITCH];

    const uint tile_rows = ceil_div(m, TILE), tile_columns = ceil_div(n, TILE);
    const uint group = ENTER_TRANSPOSE(tile_rows * tile_columns);
    if (group >= tile_rows * tile_columns) return;
    const uint2 corner = tile_in_bands(group, tile_rows, tile_columns, BAND) * TILE;

    Piece pieces[TURNS];
    read_tile(a, (uint2)(m, n), corner, pieces);
    stage_transposed(smem, pieces);
    barrier(CLK_LOCAL_MEM_FENCE);
    write_tile(b, (uint2)(n, m), corner.yx, smem);
}
