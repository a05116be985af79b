// Finds each line's largest magnitude.
#version 450
#include "lines.glsl"
#include "split_range.glsl"

layout(binding = 1) restrict buffer Ranges { Range ranges[]; };

void main() {
    uvec2 corner;
    if (!stage_patch(corner)) return;
    const uint within = gl_LocalInvocationIndex;
    if (within >= PATCH_LINES || corner.x + within >= lines) return;

    uint largest_bits = 0;
    [[unroll]] for (uint depth = 0; depth < PATCH_DEPTH; ++depth)
        largest_bits = max(largest_bits, PATCH(within, depth) & 0x7FFFFFFF);
    atomicMax(ranges[corner.x + within].largest_bits, largest_bits);
}
