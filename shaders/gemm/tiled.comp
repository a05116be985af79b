// Each group stages a TILE×TILE square of A and of B in shared memory, so every element leaves global
// memory TILE times less often than in coalesced.comp.
#version 450
#include "arithmetic.glsl"

// A column-major operand is written down the columns, where the padding avoids bank conflicts.
shared T_SUM smem_a[TILE][TILE + A_COL_MAJOR];
shared T_SUM smem_b[TILE][TILE + B_COL_MAJOR];

void main() {
    const uint x = gl_LocalInvocationID.x, y = gl_LocalInvocationID.y;
    const uint groups_across = ceil_div(n, TILE), group = enter_batch(batch, groups_across * ceil_div(m, TILE));
    const uint top = group / groups_across * TILE, left = group % groups_across * TILE;
    if (top >= m) return;

    // Whatever the layout, x runs along memory.
    const uint a_row = A_COL_MAJOR == 1 ? x : y, a_depth = A_COL_MAJOR == 1 ? y : x;
    const uint b_depth = B_COL_MAJOR == 1 ? x : y, b_column = B_COL_MAJOR == 1 ? y : x;

    Total sum = NO_TOTAL;
    for (uint start = 0; start < k; start += TILE) {
        const bool in_a = top + a_row < m && start + a_depth < k;
        const bool in_b = start + b_depth < k && left + b_column < n;
        smem_a[a_row][a_depth] = in_a ? a_at(top + a_row, start + a_depth) : ZERO;
        smem_b[b_depth][b_column] = in_b ? b_at(start + b_depth, left + b_column) : ZERO;
        barrier();
        [[unroll]] for (uint depth = 0; depth < TILE; ++depth) add_product(sum, smem_a[y][depth], smem_b[depth][x]);
        barrier();
    }
    if (top + y < m && left + x < n) store_total(top + y, left + x, sum);
}
