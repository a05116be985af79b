// As naive.comp, but columns lie along x: neighbouring invocations read neighbouring elements of B,
// which the memory system serves in one transaction.
#version 450
#include "arithmetic.glsl"

void main() {
    const uint groups_across = ceil_div(n, BLOCK_X), group = enter_batch(batch, groups_across * ceil_div(m, BLOCK_Y));
    const uint row = group / groups_across * BLOCK_Y + gl_LocalInvocationID.y;
    const uint column = group % groups_across * BLOCK_X + gl_LocalInvocationID.x;
    if (row >= m || column >= n) return;

    Total sum = NO_TOTAL;
    for (uint depth = 0; depth < k; ++depth) add_product(sum, a_at(row, depth), b_at(depth, column));
    store_total(row, column, sum);
}
