// Each group stages a TILE×TILE square of A and of B in local memory, so every element leaves global
// memory TILE times less often than in coalesced.cl.
#include "arithmetic.h"

KERNEL gemm(PLAIN_PARAMETERS) {
    // A column-major operand is written down the columns, where the padding avoids bank conflicts.
    __local T_SUM smem_a[TILE][TILE + A_COL_MAJOR];
    __local T_SUM smem_b[TILE][TILE + B_COL_MAJOR];

    const uint x = get_local_id(0), y = get_local_id(1);
    const uint groups_across = ceil_div(n, TILE), group = ENTER_PRODUCT(groups_across * ceil_div(m, TILE));
    const uint top = group / groups_across * TILE, left = group % groups_across * TILE;
    if (top >= m) return;

    // Whatever the layout, x runs along memory.
    const uint a_row = A_COL_MAJOR ? x : y, a_depth = A_COL_MAJOR ? y : x;
    const uint b_depth = B_COL_MAJOR ? x : y, b_column = B_COL_MAJOR ? y : x;

    Total sum = NO_TOTAL;
    for (uint start = 0; start < k; start += TILE) {
        const bool in_a = top + a_row < m && start + a_depth < k;
        const bool in_b = start + b_depth < k && left + b_column < n;
        smem_a[a_row][a_depth] = in_a ? A_AT(top + a_row, start + a_depth) : 0;
        smem_b[b_depth][b_column] = in_b ? B_AT(start + b_depth, left + b_column) : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL for (uint depth = 0; depth < TILE; ++depth) add_product(&sum, smem_a[y][depth], smem_b[depth][x]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (top + y < m && left + x < n) store_total(&c[(top + y) * n + left + x], sum, alpha, beta, modulus);
}
