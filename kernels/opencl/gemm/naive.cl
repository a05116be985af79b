// The textbook loop: one work-item per element of C. Rows lie along x, so neighbouring work-items
// touch addresses a whole row apart.
#include "gemm.h"

KERNEL gemm(GEMM_PARAMETERS) {
    const uint groups_down = ceil_div(m, BLOCK_X);
    const uint row = group_number() % groups_down * BLOCK_X + get_local_id(0);
    const uint column = group_number() / groups_down * BLOCK_Y + get_local_id(1);
    if (row >= m || column >= n) return;

    T_SUM sum = 0;
    for (uint depth = 0; depth < k; ++depth) sum += A_AT(row, depth) * B_AT(depth, column);
    store(&c[row * n + column], sum, alpha, beta);
}
