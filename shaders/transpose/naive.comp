// One invocation per row of A, which it writes out as a column of B.
#version 450
#include "../bits.glsl"

layout(push_constant) uniform Sizes { uint m, n, batch; };
layout(binding = 0) restrict readonly buffer A { Bits a[]; };
layout(binding = 1) restrict writeonly buffer B { Bits b[]; };

void main() {
    const uint row = enter_batch(batch, ceil_div(m, BLOCK_X)) * BLOCK_X + gl_LocalInvocationID.x;
    if (row >= m) return;
    for (uint column = 0; column < n; ++column) b[index_of(column, row, n, m)] = a[index_of(row, column, m, n)];
}
