// As naive.cl, but columns lie along x: neighbouring work-items read neighbouring elements of B, which
// the memory system serves in one transaction.
#include "gemm.h"

KERNEL gemm(GEMM_PARAMETERS) {
    const uint groups_across = ceil_div(n, BLOCK_X);
    const uint row = group_number() / groups_across * BLOCK_Y + get_local_id(1);
    const uint column = group_number() % groups_across * BLOCK_X + get_local_id(0);
    if (row >= m || column >= n) return;

    T_SUM sum = 0;
    for (uint depth = 0; depth < k; ++depth) sum += A_AT(row, depth) * B_AT(depth, column);
    store(&c[row * n + column], sum, alpha, beta);
}
