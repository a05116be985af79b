// Copies an operand into panels of PANEL lines, each stored depth by depth and padded with zeros: just
// the order in which warp_tiled.comp reads it.
#version 450
#include "lines.glsl"

layout(binding = 1) restrict writeonly buffer Panels { T_SUM panels[]; };

void main() {
    uvec2 corner;
    if (!stage_patch(corner)) return;
    [[unroll]] for (uint turn = 0; turn < PATCH_TURNS; ++turn) {
        const uint at = turn * BLOCK_X + gl_LocalInvocationIndex;
        const uint line = corner.x + at % PATCH_LINES, depth = corner.y + at / PATCH_LINES;
        if (line < padded_lines && depth < padded_k)
            panels[(line / PANEL * padded_k + depth) * PANEL + line % PANEL] =
                PATCH(at % PATCH_LINES, at / PATCH_LINES);
    }
}
