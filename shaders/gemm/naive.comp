// The textbook loop: one invocation per element of C. Rows lie along x, so neighbouring invocations
// touch addresses a whole row apart.
#version 450
#include "gemm.glsl"

void main() {
    const uint groups_down = ceil_div(m, BLOCK_X);
    const uint row = group_number() % groups_down * BLOCK_X + gl_LocalInvocationID.x;
    const uint column = group_number() / groups_down * BLOCK_Y + gl_LocalInvocationID.y;
    if (row >= m || column >= n) return;

    T_SUM sum = ZERO;
    for (uint depth = 0; depth < k; ++depth) sum += a_at(row, depth) * b_at(depth, column);
    store(row, column, sum);
}
