// warp_tiled.cl for a small or narrow C, where packing would cost as much as the product. Each quad is
// gathered from four lines of the operand, a quarter of the tile apart, so that neighbouring work-items
// read neighbouring addresses in either layout.
//
// A group sums `share` of the depth. The results of the splits follow each other in C.
#include "quads.h"

#define TURNS(side) ((BK * (side) / 4 + BLOCK_X - 1) / BLOCK_X)
#define PITCH(side) ((side) / 4 + 1)  // the padding spreads the depths of a line over the banks

// The (quad, depth) within the tile that this work-item moves in a turn. Past the last it is that again.
INLINE uint2 place_in_turn(uint turn, uint across, bool depth_is_contiguous) {
    uint at = turn * BLOCK_X + get_local_id(0);
    if ((turn + 1) * BLOCK_X > BK * across) at = min(at, BK * across - 1);
    return depth_is_contiguous ? (uint2)(at / BK, at % BK) : (uint2)(at % across, at / across);
}

// Past the operand's edge it reads the edge again, which keeps branches from between the loads.
INLINE void fetch_tile(Quad *next, __global const T_SUM *restrict operand, uint lines, uint k, uint2 corner,
                       uint side, bool depth_is_contiguous) {
    UNROLL for (uint turn = 0; turn < TURNS(BM > BN ? BM : BN); ++turn) if (turn < TURNS(side)) {
        const uint2 place = corner + place_in_turn(turn, side / 4, depth_is_contiguous);
        const uint4 line = min(place.x + (uint4)(0, 1, 2, 3) * (side / 4), lines - 1);
        const uint depth = min(place.y, k - 1);
        const uint4 at = depth_is_contiguous ? line * k + depth : depth * lines + line;
        next[turn] = (Quad)(operand[at.x], operand[at.y], operand[at.z], operand[at.w]);
    }
}

INLINE void stage_tile(__local Quad *smem, const Quad *next, uint depths_left, uint side,
                       bool depth_is_contiguous) {
    UNROLL for (uint turn = 0; turn < TURNS(BM > BN ? BM : BN); ++turn) if (turn < TURNS(side)) {
        const uint2 place = place_in_turn(turn, side / 4, depth_is_contiguous);
        if ((turn + 1) * BLOCK_X <= BK * side / 4 || turn * BLOCK_X + get_local_id(0) < BK * side / 4)
            smem[place.y * PITCH(side) + place.x] = place.y < depths_left ? next[turn] : (Quad)(0);
    }
}

KERNEL gemm(GEMM_PARAMETERS, const uint share) {
    __local Quad smem_a[BK * PITCH(BM)], smem_b[BK * PITCH(BN)];

    const uint tile_columns = ceil_div(n, BN), tiles = ceil_div(m, BM) * tile_columns;
    const uint split = group_number() / tiles, tile = group_number() % tiles;
    if (split >= ceil_div(k, share)) return;
    const uint top = tile / tile_columns * BM, left = tile % tile_columns * BN;

    const uint item = get_local_id(0), warps_across = BN / (LANES_N * TN);
    const uint warp = item / (LANES_M * LANES_N), lane = item % (LANES_M * LANES_N);
    const uint row_quad = warp / warps_across * (LANES_M * TM / 4) + lane / LANES_N;
    const uint column_quad = warp % warps_across * (LANES_N * TN / 4) + lane % LANES_N;

    Quad next_a[TURNS(BM)], next_b[TURNS(BN)];  // on their way to local memory
    T_SUM sums[TM][TN];
    UNROLL for (uint i = 0; i < TM; ++i) UNROLL for (uint j = 0; j < TN; ++j) sums[i][j] = 0;

    const uint end = min(split * share + share, k);
    fetch_tile(next_a, a, m, k, (uint2)(top, split * share), BM, !A_COL_MAJOR);
    fetch_tile(next_b, b, n, k, (uint2)(left, split * share), BN, B_COL_MAJOR);
    for (uint start = split * share; start < end; start += BK) {
        stage_tile(smem_a, next_a, end - start, BM, !A_COL_MAJOR);
        stage_tile(smem_b, next_b, end - start, BN, B_COL_MAJOR);
        barrier(CLK_LOCAL_MEM_FENCE);
        fetch_tile(next_a, a, m, k, (uint2)(top, start + BK), BM, !A_COL_MAJOR);
        fetch_tile(next_b, b, n, k, (uint2)(left, start + BK), BN, B_COL_MAJOR);
        UNROLL for (uint depth = 0; depth < BK; ++depth) {
            Quad from_a[TM / 4], from_b[TN / 4];
            READ(from_a, &smem_a[row_quad] + depth * PITCH(BM), TM / 4, LANES_M);
            READ(from_b, &smem_b[column_quad] + depth * PITCH(BN), TN / 4, LANES_N);
            UNROLL for (uint i = 0; i < TM; ++i) UNROLL for (uint j = 0; j < TN; ++j)
                sums[i][j] += element_of(from_a[i / 4], i % 4) * element_of(from_b[j / 4], j % 4);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    UNROLL for (uint i = 0; i < TM; ++i) UNROLL for (uint j = 0; j < TN; ++j) {
        const uint row = top + row_quad + (i / 4 * LANES_M + i % 4 * (BM / 4));
        const uint column = left + column_quad + (j / 4 * LANES_N + j % 4 * (BN / 4));
        if (row < m && column < n) store(&c[(split * m + row) * n + column], sums[i][j], alpha, beta);
    }
}
