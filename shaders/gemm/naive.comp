// The textbook loop: one invocation per element of C. Rows lie along x, so neighbouring invocations
// touch addresses a whole row apart.
#version 450
#include "arithmetic.glsl"

void main() {
    const uint groups_down = ceil_div(m, BLOCK_X), group = enter_batch(batch, groups_down * ceil_div(n, BLOCK_Y));
    const uint row = group % groups_down * BLOCK_X + gl_LocalInvocationID.x;
    const uint column = group / groups_down * BLOCK_Y + gl_LocalInvocationID.y;
    if (row >= m || column >= n) return;

    Total sum = NO_TOTAL;
    for (uint depth = 0; depth < k; ++depth) add_product(sum, a_at(row, depth), b_at(depth, column));
    store_total(row, column, sum);
}
