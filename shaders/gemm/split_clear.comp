// Clears the ranges, which the next passes gather by atomics.
#version 450
#include "../grid.glsl"
#include "split_range.glsl"

layout(push_constant) uniform Sizes { uint m, n; };
layout(binding = 0) restrict writeonly buffer Rows { Range rows[]; };
layout(binding = 1) restrict writeonly buffer Columns { Range columns[]; };

void main() {
    const uint line = group_number() * BLOCK_X + gl_LocalInvocationIndex;
    if (line < m) rows[line] = Range(0, 0, 0);
    if (line < n) columns[line] = Range(0, 0, 0);
}
