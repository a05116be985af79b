// For the passes that prepare an operand. To them it is `lines` lines of k elements: A's rows, or B's
// columns. Each group stages a patch in shared memory, reading along whichever way is contiguous.
#pragma once
#include "../grid.glsl"

layout(push_constant) uniform Sizes { uint lines, k, padded_lines, padded_k; };
layout(binding = 0) restrict readonly buffer Operand { T operand[]; };

shared T_SUM smem_patch[PATCH_LINES][PATCH_DEPTH + 1];

// Whether this group has a patch. If so, `corner` is its first (line, depth). Beyond the operand it is zero.
bool stage_patch(out uvec2 corner) {
    const uint across = ceil_div(padded_k, PATCH_DEPTH);
    corner = uvec2(group_number() / across * PATCH_LINES, group_number() % across * PATCH_DEPTH);
    if (corner.x >= padded_lines) return false;

    [[unroll]] for (uint turn = 0; turn < PATCH_LINES * PATCH_DEPTH / BLOCK_X; ++turn) {
        const uint at = turn * BLOCK_X + gl_LocalInvocationIndex;
        const uvec2 within = DEPTH_IS_CONTIGUOUS == 1 ? uvec2(at / PATCH_DEPTH, at % PATCH_DEPTH)
                                                      : uvec2(at % PATCH_LINES, at / PATCH_LINES);
        // Reading a valid element either way keeps branches from between the loads.
        const uvec2 place = corner + within, valid = min(place, uvec2(lines, k) - 1);
        const uint index = DEPTH_IS_CONTIGUOUS == 1 ? valid.x * k + valid.y : valid.y * lines + valid.x;
        const T_SUM x = T_SUM(operand[index]);
        smem_patch[within.x][within.y] = place == valid ? x : T_SUM(0);
    }
    barrier();
    return true;
}
