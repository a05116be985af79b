// kernels.yaml says what is wrong with it.
#version 450
layout(local_size_x = BLOCK_X, local_size_y = BLOCK_Y) in;
layout(push_constant) uniform Sizes { uint m, n; };
layout(binding = 0) readonly buffer A { uint a[]; };
layout(binding = 1) writeonly buffer B { uint b[]; };
shared uint tile[16][17];

void main() {
    const uvec2 own = gl_LocalInvocationID.xy, from = gl_GlobalInvocationID.xy, to = gl_WorkGroupID.yx * 16 + own;
    if (from.y < m && from.x < n) tile[own.y][own.x] = a[from.y * n + from.x];
    memoryBarrierShared();
    if (to.y < n && to.x < m) b[to.y * m + to.x] = tile[own.x][own.y];
}
