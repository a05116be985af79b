// As naive.comp, but columns lie along x: neighbouring invocations read neighbouring elements of B,
// which the memory system serves in one transaction.
#version 450
#include "gemm.glsl"

void main() {
    const uint groups_across = ceil_div(n, BLOCK_X);
    const uint row = group_number() / groups_across * BLOCK_Y + gl_LocalInvocationID.y;
    const uint column = group_number() % groups_across * BLOCK_X + gl_LocalInvocationID.x;
    if (row >= m || column >= n) return;

    T_SUM sum = ZERO;
    for (uint depth = 0; depth < k; ++depth) sum += a_at(row, depth) * b_at(depth, column);
    store(row, column, sum);
}
