// Each group turns a TILE×TILE square over in local memory, so that both its reads and its writes run
// along rows.
#include "../batch.h"
#include "../bits.h"

KERNEL transpose(const uint m, const uint n, __global const Bits *restrict a, __global Bits *restrict b,
                 const uint batch) {
    __local Bits smem[TILE][TILE + 1];  // the padding spreads a column over all banks

    const uint x = get_local_id(0), groups_across = ceil_div(n, TILE);
    const uint group = ENTER_TRANSPOSE(groups_across * ceil_div(m, TILE));
    const uint top = group / groups_across * TILE, left = group % groups_across * TILE;
    if (top >= m) return;

    UNROLL for (uint turn = 0; turn < TILE / BLOCK_Y; ++turn) {
        const uint y = turn * BLOCK_Y + get_local_id(1);
        if (top + y < m && left + x < n) smem[y][x] = a[(top + y) * n + left + x];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (uint turn = 0; turn < TILE / BLOCK_Y; ++turn) {
        const uint y = turn * BLOCK_Y + get_local_id(1);
        if (left + y < n && top + x < m) b[(left + y) * m + top + x] = smem[x][y];
    }
}
