// For the passes that prepare an operand. To them it is `lines` lines of k elements: A's rows, or B's
// columns. Each group stages a patch in shared memory, reading along whichever way is contiguous.
#pragma once
#include "../grid.glsl"

layout(push_constant) uniform Sizes { uint lines, k, padded_lines, padded_k; };
layout(binding = 0) restrict readonly buffer Operand { T operand[]; };

// With room for rows that start on 16 bytes, as pack_fragments.glsl lays them out afterwards.
shared T_SUM smem_patch[PATCH_LINES * (PATCH_DEPTH + 4)];
#define PATCH(line, depth) smem_patch[(line) * (PATCH_DEPTH + 1) + (depth)]

const uint PATCH_TURNS = PATCH_LINES * PATCH_DEPTH / BLOCK_X;

// The (line, depth) within the patch of its element of this number, counted as they lie in memory.
uvec2 place_in_patch(uint at) {
    return DEPTH_IS_CONTIGUOUS == 1 ? uvec2(at / PATCH_DEPTH, at % PATCH_DEPTH)
                                    : uvec2(at % PATCH_LINES, at / PATCH_LINES);
}

uint index_of(uvec2 place) {
    return DEPTH_IS_CONTIGUOUS == 1 ? place.x * k + place.y : place.y * lines + place.x;
}

// Whether this group has a patch. If so, `corner` is its first (line, depth). Beyond the operand it is zero.
bool stage_patch(out uvec2 corner) {
    const uint across = ceil_div(padded_k, PATCH_DEPTH);
    corner = uvec2(group_number() / across * PATCH_LINES, group_number() % across * PATCH_DEPTH);
    if (corner.x >= padded_lines) return false;

    const uvec2 own = place_in_patch(gl_LocalInvocationIndex);
    if (corner.x + PATCH_LINES <= lines && corner.y + PATCH_DEPTH <= k) {
        [[unroll]] for (uint turn = 0; turn < PATCH_TURNS; ++turn) {
            const uvec2 further = place_in_patch(turn * BLOCK_X);
            const T_SUM x = T_SUM(operand[index_of(corner + own) + index_of(further)]);
            PATCH(own.x + further.x, own.y + further.y) = x;
        }
    } else {
        [[unroll]] for (uint turn = 0; turn < PATCH_TURNS; ++turn) {
            const uvec2 within = own + place_in_patch(turn * BLOCK_X);
            // Reading a valid element either way keeps branches from between the loads.
            const uvec2 place = corner + within, valid = min(place, uvec2(lines, k) - 1);
            const T_SUM x = T_SUM(operand[index_of(valid)]);
            PATCH(within.x, within.y) = place == valid ? x : T_SUM(0);
        }
    }
    barrier();
    return true;
}
