// As register_tiled.cl, but the multipliers never wait. The operands come packed, so all loads are four
// elements wide and need no bounds; the next tile travels from global memory, and the next depth from
// local memory, while this one is multiplied.
//
// A warp here is LANES_M×LANES_N neighbouring work-items on a compact part of the tile, so that few
// distinct addresses serve them all. The result does not depend on the device's subgroups.
#include "quads.h"

KERNEL gemm(const uint m, const uint n, const uint k, const T_SUM alpha, const T_SUM beta,
            __global const Quad *restrict a_panels, __global const Quad *restrict b_panels,
            __global T_SUM *restrict c) {
    __local Quad smem_a[2][A_QUADS], smem_b[2][B_QUADS];

    const uint tile_rows = ceil_div(m, BM), tile_columns = ceil_div(n, BN), steps = ceil_div(k, BK);
    if (group_number() >= tile_rows * tile_columns) return;
    const uint2 tile = tile_in_bands(group_number(), tile_rows, tile_columns, BAND);

    const uint item = get_local_id(0), warps_across = BN / (LANES_N * TN);
    const uint warp = item / (LANES_M * LANES_N), lane = item % (LANES_M * LANES_N);
    const uint row_quad = warp / warps_across * (LANES_M * TM / 4) + lane / LANES_N;
    const uint column_quad = warp % warps_across * (LANES_N * TN / 4) + lane % LANES_N;
    __global const Quad *gmem_a = a_panels + (size_t)tile.x * steps * A_QUADS + item;
    __global const Quad *gmem_b = b_panels + (size_t)tile.y * steps * B_QUADS + item;

    Quad next_a[A_QUADS / BLOCK_X], next_b[B_QUADS / BLOCK_X];  // on their way to local memory
    Quad from_a[2][TM / 4], from_b[2][TN / 4];                  // on their way to the multipliers
    T_SUM sums[TM][TN];
    UNROLL for (uint i = 0; i < TM; ++i) UNROLL for (uint j = 0; j < TN; ++j) sums[i][j] = 0;

    READ(next_a, gmem_a, A_QUADS / BLOCK_X, BLOCK_X);
    READ(next_b, gmem_b, B_QUADS / BLOCK_X, BLOCK_X);
    WRITE(&smem_a[0][item], next_a, A_QUADS / BLOCK_X, BLOCK_X);
    WRITE(&smem_b[0][item], next_b, B_QUADS / BLOCK_X, BLOCK_X);
    barrier(CLK_LOCAL_MEM_FENCE);
    READ(from_a[0], &smem_a[0][row_quad], TM / 4, LANES_M);
    READ(from_b[0], &smem_b[0][column_quad], TN / 4, LANES_N);

    for (uint step = 0; step < steps; ++step) {
        const size_t next = min(step + 1, steps - 1);  // the last tile twice costs less than a branch
        READ(next_a, gmem_a + next * A_QUADS, A_QUADS / BLOCK_X, BLOCK_X);
        READ(next_b, gmem_b + next * B_QUADS, B_QUADS / BLOCK_X, BLOCK_X);
        UNROLL for (uint depth = 0; depth < BK; ++depth) {
            const uint stage = (step + (depth + 1) / BK) % 2, ahead = (depth + 1) % BK;
            if (ahead == 0) {
                WRITE(&smem_a[stage][item], next_a, A_QUADS / BLOCK_X, BLOCK_X);
                WRITE(&smem_b[stage][item], next_b, B_QUADS / BLOCK_X, BLOCK_X);
                barrier(CLK_LOCAL_MEM_FENCE);
            }
            READ(from_a[ahead % 2], &smem_a[stage][row_quad] + ahead * BM / 4, TM / 4, LANES_M);
            READ(from_b[ahead % 2], &smem_b[stage][column_quad] + ahead * BN / 4, TN / 4, LANES_N);
            // Down one column and up the next, so that each product shares a register with the last.
            UNROLL for (uint at = 0; at < TM * TN; ++at) {
                const uint j = at / TM, i = j % 2 == 1 ? TM - 1 - at % TM : at % TM;
                sums[i][j] += element_of(from_a[depth % 2][i / 4], i % 4) *
                              element_of(from_b[depth % 2][j / 4], j % 4);
            }
        }
    }

    UNROLL for (uint i = 0; i < TM; ++i) UNROLL for (uint j = 0; j < TN; ++j) {
        const uint row = tile.x * BM + (row_quad + i / 4 * LANES_M) * 4 + i % 4;
        const uint column = tile.y * BN + (column_quad + j / 4 * LANES_N) * 4 + j % 4;
        if (row < m && column < n) store(&c[row * n + column], sums[i][j], alpha, beta);
    }
}
