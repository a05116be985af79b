// One invocation per row, which swaps the elements right of the diagonal with their mirror images.
#version 450
#include "../bits.glsl"

layout(push_constant) uniform Sizes { uint n; };
layout(binding = 0) buffer A { Bits a[]; };

void main() {
    const uint row = group_number() * BLOCK_X + gl_LocalInvocationID.x;
    for (uint column = row + 1; column < n; ++column) {
        const Bits upper = a[row * n + column];
        a[row * n + column] = a[column * n + row];
        a[column * n + row] = upper;
    }
}
