// As naive.cl, but columns lie along x: neighbouring work-items read neighbouring elements of B, which
// the memory system serves in one transaction.
#include "arithmetic.h"

KERNEL gemm(PLAIN_PARAMETERS) {
    const uint groups_across = ceil_div(n, BLOCK_X), group = ENTER_PRODUCT(groups_across * ceil_div(m, BLOCK_Y));
    const uint row = group / groups_across * BLOCK_Y + get_local_id(1);
    const uint column = group % groups_across * BLOCK_X + get_local_id(0);
    if (row >= m || column >= n) return;

    Total sum = NO_TOTAL;
    for (uint depth = 0; depth < k; ++depth) add_product(&sum, A_AT(row, depth), B_AT(depth, column));
    store_total(&c[row * n + column], sum, alpha, beta, modulus);
}
