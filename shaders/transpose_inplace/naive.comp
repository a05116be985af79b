// One invocation per row, which swaps the elements right of the diagonal with their mirror images.
#version 450
#include "../bits.glsl"

layout(push_constant) uniform Sizes { uint n, batch; };
layout(binding = 0) buffer A { Bits a[]; };

void main() {
    const uint row = enter_batch(batch, ceil_div(n, BLOCK_X)) * BLOCK_X + gl_LocalInvocationID.x;
    for (uint column = row + 1; column < n; ++column) {
        const uint upper = index_of(row, column, n, n), lower = index_of(column, row, n, n);
        const Bits kept = a[upper];
        a[upper] = a[lower];
        a[lower] = kept;
    }
}
