// Memory's peak for reading: each group sums one row, 16 bytes at a time, and writes one word.
#version 450
#include "../grid.glsl"

layout(push_constant) uniform Sizes { uint n; };
layout(binding = 0) restrict readonly buffer A { uvec4 a[]; };
layout(binding = 1) restrict writeonly buffer B { uint b[]; };

shared uint sums[BLOCK_X];

void main() {
    const uint row = gl_WorkGroupID.x, item = gl_LocalInvocationIndex;
    uvec4 sum = uvec4(0);
    for (uint first = item; first < n / 4; first += LOADS * BLOCK_X)
        [[unroll]] for (uint i = 0; i < LOADS; ++i) sum += a[row * (n / 4) + first + i * BLOCK_X];
    sums[item] = sum.x + sum.y + sum.z + sum.w;
    [[unroll]] for (uint distance = BLOCK_X / 2; distance > 0; distance /= 2) {
        barrier();
        if (item < distance) sums[item] += sums[item + distance];
    }
    if (item == 0) b[row] = sums[0];
}
