// Memory's peak for reading: each group sums one row, 16 bytes at a time, and writes one word.
#include "../grid.h"

KERNEL sum_rows(const uint n, __global const uint4 *restrict a, __global uint *restrict b) {
    __local uint sums[BLOCK_X];
    const uint row = get_group_id(0), item = get_local_id(0);
    uint4 sum = 0;
    for (uint first = item; first < n / 4; first += LOADS * BLOCK_X)
        UNROLL for (uint i = 0; i < LOADS; ++i) sum += a[row * (n / 4) + first + i * BLOCK_X];
    sums[item] = sum.x + sum.y + sum.z + sum.w;
    UNROLL for (uint distance = BLOCK_X / 2; distance > 0; distance /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < distance) sums[item] += sums[item + distance];
    }
    if (item == 0) b[row] = sums[0];
}
