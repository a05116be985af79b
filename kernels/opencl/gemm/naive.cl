// The textbook loop: one work-item per element of C. Rows lie along x, so neighbouring work-items
// touch addresses a whole row apart.
#include "arithmetic.h"

KERNEL gemm(PLAIN_PARAMETERS) {
    const uint groups_down = ceil_div(m, BLOCK_X), group = ENTER_PRODUCT(groups_down * ceil_div(n, BLOCK_Y));
    const uint row = group % groups_down * BLOCK_X + get_local_id(0);
    const uint column = group / groups_down * BLOCK_Y + get_local_id(1);
    if (row >= m || column >= n) return;

    Total sum = NO_TOTAL;
    for (uint depth = 0; depth < k; ++depth) add_product(&sum, A_AT(row, depth), B_AT(depth, column));
    store_total(&c[row * n + column], sum, alpha, beta, modulus);
}
