// Copies an operand into panels of PANEL lines, each stored depth by depth and padded with zeros: just
// the order in which warp_tiled.cl reads it. A line is a row of A, or a column of B.
#include "../grid.h"

#define TURNS (PATCH_LINES * PATCH_DEPTH / BLOCK_X)

KERNEL pack(const uint lines, const uint k, const uint padded_lines, const uint padded_k,
            __global const uint *restrict operand, __global uint *restrict panels) {
    __local uint smem_patch[PATCH_LINES][PATCH_DEPTH + 1];

    const uint group = group_number(), across = ceil_div(padded_k, PATCH_DEPTH);
    const uint2 corner = (uint2)(group / across * PATCH_LINES, group % across * PATCH_DEPTH);
    if (corner.x >= padded_lines) return;

    UNROLL for (uint turn = 0; turn < TURNS; ++turn) {
        const uint at = turn * BLOCK_X + get_local_id(0);
        const uint2 within = DEPTH_IS_CONTIGUOUS ? (uint2)(at / PATCH_DEPTH, at % PATCH_DEPTH)
                                                 : (uint2)(at % PATCH_LINES, at / PATCH_LINES);
        // Reading a valid element either way keeps branches from between the loads.
        const uint2 place = corner + within, valid = min(place, (uint2)(lines - 1, k - 1));
        const uint bits = operand[DEPTH_IS_CONTIGUOUS ? valid.x * k + valid.y : valid.y * lines + valid.x];
        smem_patch[within.x][within.y] = place.x < lines && place.y < k ? bits : 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (uint turn = 0; turn < TURNS; ++turn) {
        const uint at = turn * BLOCK_X + get_local_id(0);
        const uint line = corner.x + at % PATCH_LINES, depth = corner.y + at / PATCH_LINES;
        if (line < padded_lines && depth < padded_k)
            panels[((size_t)(line / PANEL) * padded_k + depth) * PANEL + line % PANEL] =
                smem_patch[at % PATCH_LINES][at / PATCH_LINES];
    }
}
