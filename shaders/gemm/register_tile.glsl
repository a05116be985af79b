// A group computes BM×BN elements of C, BK of the depth at a time. An invocation's TM rows are BLOCK_Y
// apart and its TN columns BLOCK_X, so that neighbours read and write neighbouring addresses.
#pragma once
#include "arithmetic.glsl"

#define THREADS (BLOCK_X * BLOCK_Y)
#if BM % TM != 0 || BN % TN != 0 || BM * BK % THREADS != 0 || BN * BK % THREADS != 0
#error "the invocations must share each tile evenly"
#endif

shared T_SUM smem_a[BK][BM + 4];  // padded against bank conflicts
shared T_SUM smem_b[BK][BN + 4];

void stage_tiles(uint top, uint left, uint start) {
    [[unroll]] for (uint turn = 0; turn < BM * BK / THREADS; ++turn) {
        const uint at = turn * THREADS + gl_LocalInvocationIndex;
        const uint row = A_COL_MAJOR == 1 ? at % BM : at / BK, depth = A_COL_MAJOR == 1 ? at / BM : at % BK;
        smem_a[depth][row] = top + row < m && start + depth < k ? a_at(top + row, start + depth) : ZERO;
    }
    [[unroll]] for (uint turn = 0; turn < BN * BK / THREADS; ++turn) {
        const uint at = turn * THREADS + gl_LocalInvocationIndex;
        const uint column = B_COL_MAJOR == 1 ? at / BK : at % BN;
        const uint depth = B_COL_MAJOR == 1 ? at % BK : at / BN;
        const bool inside = left + column < n && start + depth < k;
        smem_b[depth][column] = inside ? b_at(start + depth, left + column) : ZERO;
    }
}

void multiply_tile(uint top, uint left) {
    const uint x = gl_LocalInvocationID.x, y = gl_LocalInvocationID.y;
    Total sums[TM][TN];
    [[unroll]] for (uint i = 0; i < TM; ++i) [[unroll]] for (uint j = 0; j < TN; ++j) sums[i][j] = NO_TOTAL;

    for (uint start = 0; start < k; start += BK) {
        stage_tiles(top, left, start);
        barrier();
        [[unroll]] for (uint depth = 0; depth < BK; ++depth) {
            T_SUM from_b[TN];
            [[unroll]] for (uint j = 0; j < TN; ++j) from_b[j] = smem_b[depth][j * BLOCK_X + x];
            [[unroll]] for (uint i = 0; i < TM; ++i) {
                const T_SUM from_a = smem_a[depth][i * BLOCK_Y + y];
                [[unroll]] for (uint j = 0; j < TN; ++j) add_product(sums[i][j], from_a, from_b[j]);
            }
        }
        barrier();
    }

    [[unroll]] for (uint i = 0; i < TM; ++i) [[unroll]] for (uint j = 0; j < TN; ++j) {
        const uint row = top + i * BLOCK_Y + y, column = left + j * BLOCK_X + x;
        if (row < m && column < n) store_total(row, column, sums[i][j]);
    }
}
