// warp_tiled.comp for a small or narrow C, where packing would cost as much as the product. Each quad is
// gathered from four lines of the operand, a quarter of the tile apart, so that neighbouring invocations
// read neighbouring addresses in either layout.
//
// A group sums `share` of the depth. The results of the splits follow each other in C.
#version 450
#define MORE_SCALARS uint share;
#include "gemm.glsl"

#ifdef DTYPE_FLOAT32
#define Quad vec4
#else
#define Quad uvec4
#endif
#define EACH(index, count) [[unroll]] for (uint index = 0; index < count; ++index)

// Quads at one depth, and in a tile. The padding spreads the depths of a line over the banks.
const uint A_ACROSS = BM / 4, A_QUADS = BK * A_ACROSS, A_PITCH = A_ACROSS + 1;
const uint B_ACROSS = BN / 4, B_QUADS = BK * B_ACROSS, B_PITCH = B_ACROSS + 1;
shared Quad smem_a[BK * A_PITCH], smem_b[BK * B_PITCH];

Quad next_a[(A_QUADS + BLOCK_X - 1) / BLOCK_X], next_b[(B_QUADS + BLOCK_X - 1) / BLOCK_X];

// The (quad, depth) within the tile that this invocation moves in a turn. Past the last it is that again.
uvec2 place_in_turn(uint turn, uint across, bool depth_is_contiguous) {
    uint at = turn * BLOCK_X + gl_LocalInvocationIndex;
    if ((turn + 1) * BLOCK_X > BK * across) at = min(at, BK * across - 1);
    return depth_is_contiguous ? uvec2(at / BK, at % BK) : uvec2(at % across, at / across);
}

uvec2 place_in_a(uint turn) { return place_in_turn(turn, A_ACROSS, A_COL_MAJOR == 0); }

uvec2 place_in_b(uint turn) { return place_in_turn(turn, B_ACROSS, B_COL_MAJOR == 1); }

// Past the operand's edge it reads the edge again, which keeps branches from between the loads.
void fetch_tiles(uvec2 corner, uint start) {
    EACH(turn, next_a.length()) {
        const uvec2 place = place_in_a(turn) + uvec2(corner.x, start);
        EACH(i, 4) next_a[turn][i] = a_at(min(place.x + i * A_ACROSS, m - 1), min(place.y, k - 1));
    }
    EACH(turn, next_b.length()) {
        const uvec2 place = place_in_b(turn) + uvec2(corner.y, start);
        EACH(j, 4) next_b[turn][j] = b_at(min(place.y, k - 1), min(place.x + j * B_ACROSS, n - 1));
    }
}

void stage_tiles(uint depths_left) {
    EACH(turn, next_a.length()) {
        const uvec2 place = place_in_a(turn);
        if ((turn + 1) * BLOCK_X <= A_QUADS || turn * BLOCK_X + gl_LocalInvocationIndex < A_QUADS)
            smem_a[place.y * A_PITCH + place.x] = place.y < depths_left ? next_a[turn] : Quad(0);
    }
    EACH(turn, next_b.length()) {
        const uvec2 place = place_in_b(turn);
        if ((turn + 1) * BLOCK_X <= B_QUADS || turn * BLOCK_X + gl_LocalInvocationIndex < B_QUADS)
            smem_b[place.y * B_PITCH + place.x] = place.y < depths_left ? next_b[turn] : Quad(0);
    }
}

void main() {
    const uint tile_columns = ceil_div(n, BN), tiles = ceil_div(m, BM) * tile_columns;
    const uint split = group_number() / tiles, tile = group_number() % tiles;
    if (split >= ceil_div(k, share)) return;
    const uvec2 corner = uvec2(tile / tile_columns * BM, tile % tile_columns * BN);

    const uint warps_across = BN / (LANES_N * TN);
    const uint warp = gl_LocalInvocationIndex / (LANES_M * LANES_N);
    const uint lane = gl_LocalInvocationIndex % (LANES_M * LANES_N);
    const uvec2 first_quad = uvec2(warp / warps_across * (LANES_M * TM / 4) + lane / LANES_N,
                                   warp % warps_across * (LANES_N * TN / 4) + lane % LANES_N);

    Quad sums[TM][TN / 4];
    EACH(i, TM) EACH(j, TN / 4) sums[i][j] = Quad(0);

    const uint end = min(split * share + share, k);
    fetch_tiles(corner, split * share);
    for (uint start = split * share; start < end; start += BK) {
        stage_tiles(end - start);
        barrier();
        fetch_tiles(corner, start + BK);
        EACH(depth, BK) {
            Quad from_a[TM / 4], from_b[TN / 4];
            EACH(i, TM / 4) from_a[i] = smem_a[first_quad.x + (depth * A_PITCH + i * LANES_M)];
            EACH(j, TN / 4) from_b[j] = smem_b[first_quad.y + (depth * B_PITCH + j * LANES_N)];
            EACH(i, TM) EACH(j, TN / 4) sums[i][j] += from_a[i / 4][i % 4] * from_b[j];
        }
        barrier();
    }

    EACH(i, TM) EACH(j, TN) {
        const uint row = corner.x + first_quad.x + (i / 4 * LANES_M + i % 4 * A_ACROSS);
        const uint column = corner.y + first_quad.y + (j / 4 * LANES_N + j % 4 * B_ACROSS);
        if (row < m && column < n) store(split * m + row, column, sums[i][j / 4][j % 4]);
    }
}
