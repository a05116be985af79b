// Each group turns a TILE×TILE square over in shared memory, so that both its reads and its writes run
// along rows.
#version 450
#include "../bits.glsl"

layout(push_constant) uniform Sizes { uint m, n, batch; };
layout(binding = 0) restrict readonly buffer A { Bits a[]; };
layout(binding = 1) restrict writeonly buffer B { Bits b[]; };

shared Bits smem[TILE][TILE + 1];  // the padding spreads a column over all banks

void main() {
    const uint x = gl_LocalInvocationID.x, groups_across = ceil_div(n, TILE);
    const uint group = enter_batch(batch, groups_across * ceil_div(m, TILE));
    const uint top = group / groups_across * TILE, left = group % groups_across * TILE;
    if (top >= m) return;

    [[unroll]] for (uint turn = 0; turn < TILE / BLOCK_Y; ++turn) {
        const uint y = turn * BLOCK_Y + gl_LocalInvocationID.y;
        if (top + y < m && left + x < n) smem[y][x] = a[index_of(top + y, left + x, m, n)];
    }
    barrier();
    [[unroll]] for (uint turn = 0; turn < TILE / BLOCK_Y; ++turn) {
        const uint y = turn * BLOCK_Y + gl_LocalInvocationID.y;
        if (left + y < n && top + x < m) b[index_of(left + y, top + x, n, m)] = smem[x][y];
    }
}
