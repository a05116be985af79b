// Each work-item keeps TM×TN elements of C in registers, so TM + TN reads of local memory feed TM·TN
// multiplications, where tiled.cl needs two reads for each.
//
// A group computes BM×BN elements, BK of the depth at a time. A work-item's rows are BLOCK_Y apart and
// its columns BLOCK_X, so that neighbours read and write neighbouring addresses.
#include "arithmetic.h"

#define THREADS (BLOCK_X * BLOCK_Y)
#if BM % TM || BN % TN || BM * BK % THREADS || BN * BK % THREADS
#error "the work-items must share each tile evenly"
#endif

KERNEL gemm(PLAIN_PARAMETERS) {
    __local T_SUM smem_a[BK][BM + 4];  // padded against bank conflicts
    __local T_SUM smem_b[BK][BN + 4];

    const uint x = get_local_id(0), y = get_local_id(1), item = y * BLOCK_X + x;
    const uint groups_across = ceil_div(n, BN), group = ENTER_PRODUCT(groups_across * ceil_div(m, BM));
    const uint top = group / groups_across * BM, left = group % groups_across * BN;
    if (top >= m) return;

    Total sums[TM][TN];
    UNROLL for (uint i = 0; i < TM; ++i) UNROLL for (uint j = 0; j < TN; ++j) sums[i][j] = NO_TOTAL;

    for (uint start = 0; start < k; start += BK) {
        UNROLL for (uint turn = 0; turn < BM * BK / THREADS; ++turn) {
            const uint at = turn * THREADS + item;
            const uint row = A_COL_MAJOR ? at % BM : at / BK, depth = A_COL_MAJOR ? at / BM : at % BK;
            smem_a[depth][row] = top + row < m && start + depth < k ? A_AT(top + row, start + depth) : 0;
        }
        UNROLL for (uint turn = 0; turn < BN * BK / THREADS; ++turn) {
            const uint at = turn * THREADS + item;
            const uint column = B_COL_MAJOR ? at / BK : at % BN, depth = B_COL_MAJOR ? at % BK : at / BN;
            const bool inside = left + column < n && start + depth < k;
            smem_b[depth][column] = inside ? B_AT(start + depth, left + column) : 0;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL for (uint depth = 0; depth < BK; ++depth) {
            T_SUM from_b[TN];
            UNROLL for (uint j = 0; j < TN; ++j) from_b[j] = smem_b[depth][j * BLOCK_X + x];
            UNROLL for (uint i = 0; i < TM; ++i) {
                const T_SUM from_a = smem_a[depth][i * BLOCK_Y + y];
                UNROLL for (uint j = 0; j < TN; ++j) add_product(&sums[i][j], from_a, from_b[j]);
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    UNROLL for (uint i = 0; i < TM; ++i) UNROLL for (uint j = 0; j < TN; ++j) {
        const uint row = top + i * BLOCK_Y + y, column = left + j * BLOCK_X + x;
        if (row < m && column < n) store_total(&c[row * n + column], sums[i][j], alpha, beta, modulus);
    }
}
